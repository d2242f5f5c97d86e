//! Everything in the core that reads SQL text. Run it with `cargo fuzz run --sanitizer none sql`.
#![no_main]

use ide99_core::Tier;
use ide99_core::sql::{
    KnownReads, classify, classify_script, lex, lock_advice, mask_passwords, removals, row_changes, split,
};

libfuzzer_sys::fuzz_target!(|sql: &str| {
    assert_eq!(lex(sql).map(|token| &sql[token.start..token.end]).collect::<String>(), sql);
    let _ = (classify_script(sql), mask_passwords(sql), lock_advice(sql), removals(sql), row_changes(sql));
    let tier = classify(sql).verdict().tier();
    assert!(split(sql).len() == 1 || tier == Tier::Refuse);
    assert_eq!(classify(&format!("/* a */\r\n{sql}")).verdict().tier(), tier);
    let mut known = KnownReads::default();
    for text in [&sql.replace(|c: char| c.is_ascii_digit(), "0"), sql] {
        assert_eq!(known.classify(text), classify(text));
    }
});
