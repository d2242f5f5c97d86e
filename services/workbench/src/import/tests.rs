use super::*;

/// The columns with their guessed types, and the rows as COPY gets them; or what stands in the way.
fn read(bytes: impl AsRef<[u8]>) -> Result<(String, String), String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let found = survey(&Choices { path: file.path().into(), encoding: ENCODINGS[0], ..Choices::default() })?;
    let destination = |column: &SurveyedColumn| {
        let type_name = column.guess.unwrap_or("text");
        Some(Destination { name: column.name.clone(), kind: kind_of(type_name), type_name: type_name.into() })
    };
    let columns: Vec<_> = found.columns.iter().map(destination).collect();
    let heading: Vec<_> = columns.iter().flatten().map(|it| format!("{}:{}", it.name, it.type_name)).collect();
    let ((mark, order), table) = (found.spelling(&columns), Name::as_spelled("t"));
    let import = Import { file: found.file, table, is_new: true, columns, mark: mark.known(), order: order.known() };
    let (sender, mut chunks) = channel(4);
    import.send(&sender, |_, _| {})?;
    let Ok(Chunk::Rows(rows)) = chunks.try_recv() else { panic!("no rows") };
    Ok((heading.join(" "), rows))
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let clean = "id,name,price\n1,\"Ann, Jr.\",1234.5\n2,Я,-0.25\n";
    let expected = Ok(("id:bigint name:text price:numeric".into(), "1\tAnn, Jr.\t1234.5\n2\tЯ\t-0.25\n".into()));
    let semicolons = "id;name;price\n1;Ann, Jr.;1.234,5\n2;Я;-0,25\n";
    let variants = [
        clean.to_owned(),
        format!("\u{feff}{}", clean.replace('\n', "\r\n")),
        clean.replace('\n', "\r"),
        clean.replace('\n', "\n\n"),
        clean.replace('\n', ",,\n,,,,\n"),
        clean.trim_end().replace("id,name,price", " id , name , price "),
        clean.replace("1234.5", "\"1,234.5\"").replace("-0.25", " −0.25 "),
        clean.replace("1234.5", "１２３４.５").replace("-0.25", "(0.25)"),
        clean.replace("-0.25", "0.25-"),
        semicolons.replace(';', "; "),
        format!("Prices, as of today\n\n{clean}"),
        format!("# made by hand\n# twice\n{clean}"),
        semicolons.to_owned(),
        format!("sep=;\n{}", semicolons.replace("1.234", "1\u{a0}234")),
        format!("Prices;;\n;;\n{semicolons};;\n"),
        semicolons.replace(';', "\t"),
        semicolons.replace(';', "|"),
    ];
    for variant in variants {
        assert_eq!(read(&variant), expected, "{variant:?}");
    }
    let utf16: Vec<u8> = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(read(utf16), expected);
}

#[test]
fn what_could_be_read_in_two_ways_stops_with_its_line() {
    let cases = [
        ("a;b\nx;1.234\n", "Line 2, column 2 (b): \"1.234\" can be read in two ways"),
        ("a,b\nx,\"1,234\"\n", "Line 2, column 2 (b): \"1,234\" can be read in two ways"),
        ("a,b\nx,\n\nx,01/02/2024\n", "Line 4, column 2 (b): \"01/02/2024\" needs an order"),
        ("a,b\nx,24/12/31\n", "Line 2, column 2 (b): \"24/12/31\" needs an order"),
        ("a,b\nx,1\ny,2,3\nz,4\n", "Line 3 has 3 values"),
        ("amount\n1,5\n2,5\n", "Line 2 has 2 values"),
        ("a,b\n\"x\"y,1\n", "Line 2: a quote is not closed"),
        ("a,b\nx\0,1\n", "Line 2 has a NUL character"),
        ("\n\n", "The file has no rows"),
    ];
    for (file, says) in cases {
        assert!(read(file).is_err_and(|problem| problem.starts_with(says)), "{file:?}: {:?}", read(file));
    }
}

#[test]
fn a_guessed_type_loses_nothing() {
    let cases = [
        (["007", "12"], "text"),
        (["+15551234", "1"], "text"),
        (["12e3", "1"], "text"),
        (["1.2.10", "1.2.11"], "text"),
        (["99999999999999999999", "1"], "numeric"),
        (["1.5E+3", "NULL"], "numeric"),
        (["TRUE", "f"], "boolean"),
        (["31.12.2024", "2024/1/2"], "date"),
        (["Jan 2 2024", "3-Feb-2024"], "date"),
        (["2024-01-02", "12/31/2024 1:30 PM"], "timestamp"),
        (["2024-01-02T03:04:05.6Z", "2024-01-02 03:04+05:30"], "timestamptz"),
        (["[1]", "{}"], "jsonb"),
        (["1", "true"], "text"),
    ];
    for ([one, other], expected) in cases {
        assert_eq!(read(format!("v;w\n{one};x\n{other};x\n")).unwrap().0, format!("v:{expected} w:text"), "{one}");
    }
}

#[test]
fn a_first_row_of_values_is_no_header_and_names_are_made_unique() {
    assert_eq!(read("1,a\n2,b\n").unwrap(), ("column_1:bigint column_2:text".into(), "1\ta\n2\tb\n".into()));
    assert_eq!(read("1,,\n2,b,c\n").unwrap().1, "1\t\\N\t\\N\n2\tb\tc\n");
    assert_eq!(read("a,a,\nx,y,z\n").unwrap().0, "a:text a_2:text column_3:text");
}

#[test]
fn a_pasted_column_keeps_its_empty_cells_and_a_value_its_own_quotes() {
    let column = |text| pasted(text).into_iter().map(|row| row[0].clone().unwrap_or("-".into())).collect::<Vec<_>>();
    assert_eq!(column("\r\na\r\n\r\nb\r\n\r\n"), ["-", "a", "-", "b", "-"]);
    assert_eq!(column("\"Big\" Ben\n5\" disk\n"), ["\"Big\" Ben", "5\" disk"]);
}
