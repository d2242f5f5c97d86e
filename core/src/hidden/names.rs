//! What a column's name says of its values.

/// Every name that [`is_secret`] accepts has this in it.
pub(super) const SECRET_SIEVE: &str = "pass|pw|secret|token|(api|priv|private|access|signing|encryption|master).?key";
/// The same for [`is_personal`].
pub(super) const PERSONAL_SIEVE: &str =
    "mail|phone|mobile|addr|street|card|cvv|cvc|iban|ssn|social|passport|national|tax|licen|birth|dob";

/// The system's own, by relation and column.
pub(super) const SYSTEM_SECRETS: &[(&str, &str)] = &[
    ("pg_authid", "rolpassword"),
    ("pg_shadow", "passwd"),
    ("pg_user_mapping", "umoptions"),
    ("pg_user_mappings", "umoptions"),
    ("pg_subscription", "subconninfo"),
    ("pg_hba_file_rules", "options"),
];

/// Words that say how a value is kept or which one it is, and so leave it what it was.
#[rustfmt::skip]
const FORMS: &[&str] = &[
    "hash", "hashed", "digest", "salt", "encrypted", "enc", "ciphertext", "crypt", "bcrypt", "sha", "md", "plain",
    "plaintext", "raw", "value", "pem", "hex", "base", "bytes", "data", "old", "new", "current", "previous", "line",
];

#[rustfmt::skip]
const SECRETS: &[&str] = &[
    "password", "passwords", "passwd", "pwd", "passphrase", "passcode", "secret", "secrets", "token", "tokens", "apikey",
    "privatekey", "privkey", "secretkey", "accesskey", "signingkey", "encryptionkey", "masterkey", "passhash", "pwhash",
    "passwordhash", "accesstoken", "refreshtoken", "authtoken", "clientsecret", "rolpassword", "userpass", "resetcode",
];

#[rustfmt::skip]
const PERSONAL: &[&str] = &[
    "email", "emails", "mail", "emailaddress", "phone", "telephone", "phonenumber", "mobile", "mobilenumber", "address",
    "addr", "street", "cardnumber", "cardno", "creditcard", "cvv", "cvc", "iban", "ssn", "socialsecuritynumber",
    "passport", "passportnumber", "passportno", "nationalid", "taxid", "taxnumber", "driverslicense", "driverlicense",
    "birthdate", "dateofbirth", "dob",
];

/// By its last words, so `password_changed_at` and `token_count` are none.
pub(super) fn is_secret(name: &str) -> bool {
    let words = words(name);
    let is_flag = words.len() > 1 && matches!(&*words[0], "is" | "has");
    // A reset code is a secret only if it is a password's.
    let is_other_code = words.last().is_some_and(|last| last == "code") && !words.iter().any(|it| it == "password");
    !is_flag && !is_other_code && ends_in(&words, SECRETS)
}

/// The table's name completes the column's, as in `cards.number`.
pub(super) fn is_personal(table: &str, column: &str) -> bool {
    let own = words(column);
    let with_table = [words(table.trim_end_matches('s')), own.clone()].concat();
    own.first().is_some_and(|first| !matches!(&**first, "is" | "has"))
        && (ends_in(&own, PERSONAL) || own == ["number"] && ends_in(&with_table, PERSONAL))
}

fn ends_in(words: &[String], endings: &[&str]) -> bool {
    let forms = words.iter().rev().take_while(|word| FORMS.contains(&word.as_str())).count();
    let is_ending = |start: usize, end: usize| endings.contains(&words[start..end].concat().as_str());
    (words.len() - forms..=words.len()).any(|end| (end.saturating_sub(3)..end).any(|start| is_ending(start, end)))
}

/// Of `snake_case`, `camelCase` and any other, in lower case and without digits.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut follows_small = false;
    for letter in name.chars() {
        spaced.extend((follows_small && letter.is_uppercase()).then_some(' '));
        spaced.push(if letter.is_alphabetic() { letter.to_ascii_lowercase() } else { ' ' });
        follows_small = letter.is_lowercase();
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_name_that_plainly_says_so_is_a_secret() {
        let secrets = "password password_hash encrypted_password passwordDigest PASSWD user_pwd api_key apiKey APIKey \
            client_secret secret_key_base refresh_token reset_password_token token_hash ssh_private_key otp_secret \
            private_key_pem aws_secret_access_key password_sha256 password_reset_code user_pass pw_hash";
        secrets.split_whitespace().for_each(|name| assert!(is_secret(name), "{name}"));
        let others = "password_changed_at token_count token_type api_key_id secret_name public_key key sort_key \
            secretary passport has_password tokenizer hash password_hint_shown reset_code";
        others.split_whitespace().for_each(|name| assert!(!is_secret(name), "{name}"));
    }

    #[test]
    fn personal_data_is_told_by_its_name() {
        for name in ["email", "contactEmail", "phone_number", "address_line1", "card_number", "ssn", "passport_no"] {
            assert!(is_personal("t", name), "{name}");
        }
        for name in ["email_verified", "address_id", "number", "is_mobile", "phone_type"] {
            assert!(!is_personal("t", name), "{name}");
        }
        assert!(is_personal("cards", "number"));
    }
}
