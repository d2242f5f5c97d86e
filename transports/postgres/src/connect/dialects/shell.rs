//! What surrounds a connection string in a terminal or a `.env` file: variables, and a psql command. Nothing is run
//! or expanded.

use super::{Options, SpecError, keys, keywords, parse_plain, unquoted, url};

/// psql's options that name the connection.
const FLAGS: [(&str, &str, &str); 4] =
    [("-h", "--host", "host"), ("-p", "--port", "port"), ("-U", "--username", "user"), ("-d", "--dbname", "dbname")];

/// `None` if the text is nothing of this kind.
pub(super) fn parse(text: &str) -> Option<Result<Options, SpecError>> {
    let text = text.replace("\\\n", " ");
    let lines: Vec<_> = text.lines().map(without_prompt).filter(|line| !line.is_empty()).collect();
    let first = lines.first()?;
    (is_command(first) || assignment(first).is_some()).then(|| read(&lines))
}

fn without_prompt(line: &str) -> &str {
    let prefixes = ["$ ", "> ", "- ", "export ", "set ", "$env:"];
    prefixes.iter().fold(line.trim(), |line, prefix| line.strip_prefix(prefix).unwrap_or(line).trim_start())
}

fn is_psql(word: &str) -> bool {
    matches!(word.rsplit(['/', '\\']).next(), Some("psql" | "psql.exe")) && !word.contains([':', '='])
}

fn is_command(line: &str) -> bool {
    line.split_whitespace().next().is_some_and(is_psql)
        || line.split_once('=').is_some_and(|(name, _)| keywords::of_variable(name).is_some())
}

/// A variable that is no connection option, and its value.
fn assignment(line: &str) -> Option<(&str, &str)> {
    let end = line.find(|c: char| !c.is_ascii_alphanumeric() && !"_.".contains(c)).filter(|end| *end > 0)?;
    let (name, rest) = line.split_at(end);
    let value = rest.trim_start().strip_prefix('=').or(rest.strip_prefix(": "))?.trim();
    let is_quoted = unquoted(value) != value;
    let value = unquoted(value.rsplit_once(" #").filter(|_| !is_quoted).map_or(value, |(value, _)| value.trim_end()));
    let is_variable = name.contains(['_', '.']) || url::parse(value).is_some();
    (is_variable && !keys::is_known(name)).then_some((name, value))
}

fn read(lines: &[&str]) -> Result<Options, SpecError> {
    let (mut options, mut strings) = (Options::new(), Vec::new());
    for line in lines {
        match assignment(line) {
            _ if is_command(line) => options.extend(command(line)?),
            Some((name, value)) if url::parse(value).is_some() || (lines.len() == 1 && value.contains('=')) => {
                strings.push((name, value));
            }
            Some((name, _)) if !name.starts_with("PG") => {}
            _ => return Err(SpecError::new("a line is neither a variable that ide99 knows nor a psql command")),
        }
    }
    if strings.iter().any(|(name, _)| *name == "DATABASE_URL") {
        strings.retain(|(name, _)| *name == "DATABASE_URL");
    }
    match strings[..] {
        [] if !lines.iter().any(|line| is_command(line)) => Err(SpecError::new(
            "no variable holds a URL (postgresql://user@host/database), and no option has that name",
        )),
        [] => Ok(options),
        [(_, string)] => Ok(options.into_iter().chain(parse_plain(string)?).collect()),
        _ => Err(SpecError::new("several variables hold a URL; paste only one")),
    }
}

/// `PG*` variables, then perhaps psql with its arguments.
fn command(line: &str) -> Result<Options, SpecError> {
    let words = shlex::split(line).ok_or_else(|| SpecError::new("a quote in the command is not closed"))?;
    let (mut words, mut options) = (words.iter().map(String::as_str), Options::new());
    for word in words.by_ref().take_while(|word| !is_psql(word)) {
        let known = word.split_once('=').and_then(|(name, value)| Some((keywords::of_variable(name)?, value)));
        let (keyword, value) = known.ok_or_else(|| SpecError::new("only PG* variables may stand before psql"))?;
        options.insert(keyword, value.to_owned());
    }
    let (mut given, mut positions) = (Options::new(), ["dbname", "user"].into_iter());
    while let Some(word) = words.next() {
        let flag = FLAGS.iter().find_map(|(short, long, keyword)| match word.strip_prefix(long) {
            _ if word == *short || word == *long => Some((*keyword, None)),
            Some(joined) => Some((*keyword, Some(joined.strip_prefix('=')?))),
            None => Some((*keyword, Some(word.strip_prefix(short)?))),
        });
        let (keyword, value) = match (flag, word.strip_prefix("--set=sslmode=")) {
            (Some((keyword, joined)), _) => (Some(keyword), joined.or_else(|| words.next())),
            // It means nothing to psql, but hosting services print it and their users expect TLS.
            (_, Some(mode)) => (Some("sslmode"), Some(mode)),
            _ if matches!(word, "-W" | "-w" | "-X" | "--password" | "--no-password" | "--no-psqlrc") => continue,
            _ if word.starts_with('-') => (None, None),
            _ => (positions.find(|keyword| !given.contains_key(keyword)), Some(word)),
        };
        let unknown = || SpecError::new("of psql's arguments, keep only -h, -p, -U, -d and the connection string");
        let (keyword, value) = keyword.zip(value).ok_or_else(unknown)?;
        if value.starts_with('$') {
            return Err(SpecError::new("the command uses a shell variable; paste its value instead"));
        }
        given.insert(keyword, value.to_owned());
    }
    let string = given.get("dbname").filter(|name| name.contains('=') || name.contains("://")).cloned();
    if let Some(string) = string {
        given.remove("dbname");
        given.extend(parse_plain(&string)?);
    }
    options.extend(given);
    Ok(options)
}
