use super::Designer;
use super::form::{Message, Part};
use crate::tests::live::Live;
use crate::widgets::Role;
use crate::widgets::editing::Buffer;

const SCHEMA: &str = r#"CREATE TABLE owners (id int PRIMARY KEY); INSERT INTO owners VALUES (1);
    CREATE TABLE "Pets" (id int PRIMARY KEY, a text DEFAULT 'x', b int, owner int, spare int); CREATE INDEX by_b ON "Pets" (b);
    INSERT INTO "Pets" VALUES (1, 'cat', 2, 1)"#;
const SHAPE: &str = r#"SELECT string_agg(concat_ws(' ', attname, format_type(atttypid, atttypmod), nullif(attnotnull, false),
        (SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE (adrelid, adnum) = (attrelid, attnum)),
        col_description(attrelid, attnum)), ', ' ORDER BY attnum) FROM pg_attribute WHERE attrelid = 'pets'::regclass AND attnum > 0 AND NOT attisdropped;
    SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = 'pets'::regclass AND contype <> 'n' ORDER BY contype;
    SELECT substring(indexdef FROM 'btree .*') FROM pg_indexes WHERE tablename = 'pets' AND indexname LIKE '%idx'"#;

fn opened() -> Live {
    let mut live = Live::on(SCHEMA);
    live.right_click("Pets");
    live.click("Change the table…");
    live.settle();
    live
}

fn fill(live: &mut Live, part: Part, text: &str) {
    *live.workspace.pane::<Designer>().form.as_mut().unwrap().field(&part).unwrap() = Buffer::new(text);
}

#[test]
fn the_form_writes_ddl_that_gives_the_table_as_drafted_in_either_form() {
    for (is_safer, drops_column) in [(true, false), (false, true)] {
        let mut live = opened();
        live.write("pets");
        // The two change names.
        for (at, field, text) in [(1, 0, "b"), (2, 0, "a"), (1, 2, "'it''s'"), (1, 3, "a 'note'")] {
            fill(&mut live, Part::Column(at, field), text);
        }
        live.workspace.send(Message::NotNull(3));
        live.click("Add a column");
        live.paste("Born");
        live.keys("tab");
        live.write("date");
        for (kind, columns, rest) in [
            ("Primary key", "id, A", ""),
            ("Foreign key", "owner", "owners ON DELETE CASCADE"),
            ("Check", "a > 0", ""),
            ("Index", "lower(b)", "a > 1"),
        ] {
            live.click(kind);
            live.paste(columns);
            live.keys("tab");
            live.paste(rest);
        }
        live.click("Drop Pets_pkey");
        live.click("Drop by_b");
        if drops_column {
            live.click("Drop spare");
            live.click("Safer forms, which block others less");
        }
        live.press_keys("ctrl+enter ctrl+a ctrl+c");
        let script = live.clipboard();
        assert_eq!(
            (script.contains("CREATE INDEX CONCURRENTLY"), script.contains("-- Safer: ")),
            (is_safer, !is_safer),
            "{script}"
        );
        assert!(
            script.starts_with("-- ACCESS EXCLUSIVE") && live.sql("SELECT to_regclass('pets')").is_empty(),
            "{script}"
        );
        live.press_keys("ctrl+shift+enter");
        let spare = if drops_column { "" } else { "spare integer, " };
        let expected = format!(
            "id integer t, b text 'it''s'::text a 'note', a integer t, owner integer t, {spare}Born date\nCHECK ((a > 0))\n\
             FOREIGN KEY (owner) REFERENCES owners(id) ON DELETE CASCADE\nPRIMARY KEY (id, a)\nbtree (lower(b)) WHERE (a > 1)"
        );
        assert_eq!(live.sql(SHAPE), expected, "{script}");
    }
}

#[test]
fn a_draft_that_cannot_be_written_says_why_and_stays() {
    let mut live = opened();
    live.keys("ctrl+enter");
    live.assert_shows(&["Nothing has been changed"]);
    for (field, text, mended, expected) in [
        (0, "id", "a", "Two columns are named id"),
        (1, " ", "text", "is empty"),
        (2, "1; DROP TABLE owners", "", "one whole piece of SQL"),
    ] {
        fill(&mut live, Part::Column(1, field), text);
        live.keys("ctrl+enter");
        live.assert_shows(&[expected]);
        fill(&mut live, Part::Column(1, field), mended);
    }
    live.keys("esc");
    assert_eq!((live.names(Role::Dialog).len(), live.names(Role::Tab).len()), (0, 1));
}
