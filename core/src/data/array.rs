//! An array as a list with an element on each line.

/// The elements of an array of one dimension that starts at 1, from the server's text. `None` is NULL.
pub fn elements(text: &str) -> Option<Vec<Option<String>>> {
    let mut rest = text.strip_prefix('{')?.strip_suffix('}')?.chars().peekable();
    let mut elements = Vec::new();
    while let Some(first) = rest.peek().copied() {
        let mut element = String::new();
        if rest.next_if_eq(&'"').is_some() {
            while let Some(next) = Some(rest.next()?).filter(|next| *next != '"') {
                element.push(if next == '\\' { rest.next()? } else { next });
            }
        } else {
            element.extend(std::iter::from_fn(|| rest.next_if(|next| !matches!(next, ',' | '{' | '"' | '\\' | ' '))));
        }
        elements.push(Some(element).filter(|element| first == '"' || !element.eq_ignore_ascii_case("null")));
        if rest.next().is_some_and(|next| next != ',') {
            return None;
        }
    }
    Some(elements)
}

/// An element that a bare line would not give back is written as a JSON string.
pub fn line(element: Option<&str>) -> String {
    let is_bare = |text: &str| {
        !(text.is_empty() || text == "NULL" || text.starts_with('"') || text.contains(char::is_control))
            && text.trim() == text
    };
    element.map_or("NULL".into(), |text| if is_bare(text) { text.into() } else { serde_json::json!(text).to_string() })
}

/// The array for such lines, or the number of the first that cannot be read. Blank lines are left out.
pub fn from_lines(lines: &str) -> Result<String, usize> {
    let quoted = |text: &str| {
        let is_special = |c: char| c.is_ascii_whitespace() || "\u{b}{},\"\\".contains(c);
        match text.is_empty() || text.eq_ignore_ascii_case("null") || text.contains(is_special) {
            true => format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"")),
            false => text.to_owned(),
        }
    };
    let element = |(at, line): (usize, &str)| match line {
        "NULL" => Ok(line.to_owned()),
        _ if line.starts_with('"') => serde_json::from_str::<String>(line).map(|text| quoted(&text)).or(Err(at + 1)),
        _ => Ok(quoted(line)),
    };
    let lines = lines.lines().map(str::trim).enumerate().filter(|(_, line)| !line.is_empty());
    Ok(format!("{{{}}}", lines.map(element).collect::<Result<Vec<_>, _>>()?.join(",")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_array_comes_back_from_its_lines_as_the_server_wrote_it() {
        for array in ["{}", "{1,NULL,3}", "{\"\",\"NULL\",\" a \",\"b,c\",\"\\\"q\\\\\",\"x\ny\",я,\"{}\"}"] {
            let lines: Vec<_> = elements(array).unwrap().iter().map(|element| line(element.as_deref())).collect();
            assert_eq!(from_lines(&lines.join("\r\n\n")).as_deref(), Ok(array));
        }
        assert_eq!(from_lines("a\n\"b"), Err(2));
    }

    #[test]
    fn other_shapes_stay_text() {
        assert_eq!(["{{1},{2}}", "[0:1]={1,2}", "{\"a}", "{a, b}", ""].map(elements), [const { None }; 5]);
    }
}
