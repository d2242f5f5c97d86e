use std::sync::Arc;

use super::*;
use crate::catalog::{Kind, Names, Object};
use crate::data::{Attribute, Definition, Reference};
use crate::sql::Name;

fn names() -> Names {
    let tables: [(&str, &[&str]); 5] = [
        ("public.orders", &["id", "customer_id", "status", "Total"]),
        ("public.customers", &["id", "name", "имя"]),
        ("public.notes", &["id", "body"]),
        ("old.notes", &["archived"]),
        ("public.items", &["order_id", "line"]),
    ];
    let object = |kind, oid, name: &str| {
        let Name { schema, name } = Name::as_spelled(name);
        Object { kind, oid, schema: schema.unwrap_or_default(), name, ..Object::default() }
    };
    let function = |name, detail: &str, outputs: &[&str]| Object {
        detail: detail.into(),
        outputs: outputs.iter().map(|it| (*it).into()).collect(),
        ..object(Kind::Function, 9, name)
    };
    let others = [
        object(Kind::Schema, 7, "old"),
        function("public.totals", "(year integer) → TABLE(day date, sum numeric)", &["day", "sum"]),
        function("public.tax", "(numeric) → numeric", &[]),
        function("public.tax", "(numeric, text) → numeric", &[]),
        function("pg_catalog.to_json", "(anyelement) → json", &[]),
        function("pg_catalog.name", "(text) → name", &[]),
    ];
    let mut names = Names::default();
    let listed = (1..).zip(tables).map(|(oid, (name, _))| object(Kind::Table, oid, name));
    names.take_catalog(Arc::new(listed.chain(others).collect()));
    for (oid, (name, columns)) in (1..).zip(tables) {
        let column = |name: &&str| Attribute {
            name: (*name).into(),
            type_name: "text".into(),
            labels: if *name == "status" { vec!["paid".into(), "it's new".into()] } else { Vec::new() },
            is_identity: *name == "id",
            ..Attribute::default()
        };
        let key = |table: &str, own: &str, other: &str| {
            vec![Reference { table: Name::as_spelled(table), columns: vec![(own.into(), other.into())] }]
        };
        names.take_definition(Arc::new(Definition {
            oid,
            name: Name::as_spelled(name),
            columns: columns.iter().map(column).collect(),
            references: if oid == 1 { key("public.customers", "customer_id", "id") } else { Vec::new() },
            referrers: if oid == 2 { key("public.orders", "id", "customer_id") } else { Vec::new() },
            ..Definition::default()
        }));
    }
    names
}

fn at_mark(text: &str, was_asked: bool) -> Suggestions {
    let snippets = [Snippet { name: "zlocks".into(), sql: "TABLE pg_locks".into() }];
    suggest(&text.replace('|', ""), text.find('|').unwrap(), (&names(), &snippets), was_asked)
}

/// All but keywords and functions.
fn offered(text: &str, was_asked: bool) -> String {
    let items =
        at_mark(text, was_asked).items.into_iter().filter(|it| !matches!(it.kind, Offer::Keyword | Offer::Function));
    items.map(|it| it.text).collect::<Vec<_>>().join(" ¦ ")
}

fn accepted(text: &str) -> String {
    let (found, mut text) = (at_mark(text, true), text.replace('|', ""));
    text.replace_range(found.range, &found.items[0].text);
    text
}

#[test]
fn only_the_columns_in_scope_are_offered() {
    for (text, expected) in [
        ("select o.| from customers c join orders o on true", "id ¦ customer_id ¦ status ¦ \"Total\""),
        ("SELECT X.| FROM customers c, old.notes AS x", "archived"),
        ("select 1 from orders c; select c.| from items c", "order_id ¦ line"),
        ("update customers set им|", "\"имя\""),
        ("with a as (select id, count(*), 1 as one, 2 two from orders) select a.| from a", "id ¦ count ¦ one ¦ two"),
        ("with a(x) as (select * from items), b as (table a) select b.| from b", "x ¦ line"),
        ("with recursive r as (select 1 as n union all select r.| from r) table r", "n"),
        ("with d as (delete from items returning *) select d.| from d", "order_id ¦ line"),
        ("select s.| from (select i.*, name from items i, customers) s", "order_id ¦ line ¦ name"),
        ("select t.| from totals(2024) with ordinality t", "day ¦ sum ¦ ordinality"),
        ("select g.| from generate_series(1, 3) g(n)", "n"),
        ("select v.| from (values (1, 2)) v(a)", "a ¦ column2"),
        ("select (select li| from items) from customers", "line"),
        ("select li|, (select 1 from items) from customers", ""),
        ("select 1 from items where exists (select li| from customers)", "line"),
        ("select 1 from items, (select li|) s", ""),
        ("select 1 from items, lateral (select li|) s", "line"),
        ("select 1 from items union select li| from customers", ""),
        ("select 1 from customers c join notes on li| join items on true", ""),
        ("create view v as select i.| from items i", "order_id ¦ line"),
        ("insert into items values (1) on conflict do update set line = excluded.|", "order_id ¦ line"),
        ("select extract(year from li|) from items", "line"),
        ("with cuts as (select 1) select * from cu|", "cuts ¦ customers"),
        ("select * from old.|", "notes"),
        ("zl|", "TABLE pg_locks"),
    ] {
        assert_eq!(offered(text, false), expected, "{text}");
    }
}

#[test]
fn whole_conditions_lists_and_labels_are_written() {
    for (text, ending) in [
        ("SELECT 1 FROM orders o JOIN customers c ON |", "ON c.id = o.customer_id"),
        ("SELECT 1 FROM customers c JOIN |", "JOIN orders ON orders.customer_id = c.id"),
        ("select 1 from orders, customers join |", "join customers customers2 on customers2.id = orders.customer_id"),
        ("select *| from items", "select order_id, line from items"),
        ("select i.*|, 1 from items i", "select i.order_id, i.line, 1 from items i"),
        ("select *| from items i, old.notes n", "select i.order_id, i.line, n.archived from items i, old.notes n"),
        (
            "select *| from items a join items b using (line)",
            "line, a.order_id, b.order_id from items a join items b using (line)",
        ),
        ("insert into customers |", "customers (name, \"имя\")"),
        ("insert into public.customers (|) values", "customers (name, \"имя\") values"),
        ("select 1 from orders where status = 'p|", "= 'paid'"),
        ("select 1 from orders o where o.status not in ('paid', 'it|') limit 1", "'paid', 'it''s new') limit 1"),
        ("select \"To| from orders", "select \"Total\" from orders"),
        ("select * from \"cu|\" c", "from \"customers\" c"),
        ("SELE|", "SELECT"),
        ("sele|", "select"),
    ] {
        let done = accepted(text);
        assert!(done.ends_with(ending), "{done}");
    }
    assert_eq!(
        at_mark("select tax(abs(1), |", false).signatures,
        ["tax(numeric) → numeric", "tax(numeric, text) → numeric"]
    );
    assert_eq!(at_mark("select tax|", true).items.len(), 2);
}

#[test]
fn nothing_is_offered_in_strings_comments_or_after_a_whole_word() {
    for text in
        ["select 'sele|", "-- sele|\n", "select|", "select * from items|", "select 1.|", "select |", "select 'a'|"]
    {
        assert_eq!(at_mark(text, false).items, [], "{text}");
    }
    assert_eq!(at_mark("select *| from items, totals(1)", true).items, []);
}

fn unknown(script: &str) -> Vec<&str> {
    check(script, &names()).unknown.into_iter().map(|it| &script[it.span]).collect()
}

#[test]
fn what_does_not_exist_is_found() {
    for (script, expected) in [
        ("select nme, c.idd, o.name from customers c, orders o where stats = 1", &["nme", "idd", "name", "stats"][..]),
        ("select x from ordrs join old.orders on true", &["ordrs", "old.orders"]),
        ("with a as (select id from orders) select a.status, lower(total) from a", &["status", "total"]),
        ("select 1; update items set lin = 1, line = 2 returning \"Line\"", &["lin", "\"Line\""]),
        ("insert into items (order_id, lines) select id, nope from orders", &["lines", "nope"]),
        ("explain delete from items using orders o where o.idd = order_id", &["idd"]),
    ] {
        assert_eq!(unknown(script), expected, "{script}");
    }
}

#[test]
fn it_is_silent_where_it_is_unsure() {
    for script in [
        "create table fresh (a int); select a from fresh",
        "select 1 as a into fresh; select a from fresh",
        "select make_tables(); select a from fresh",
        "select archived, n.archived from notes n",
        "select o.to_json, o.tax, o, o.ctid, xmin from orders o",
        "select anything from totals(1), items",
        "select extract(epoch from now()), date 'today', interval '1' day, line::geometry(point) from items",
        "select f(size => 1), line is not unknown, rank() over (w order by line), line first_line from items window w as ()",
        "select line + 1 as next from items order by next for update of items nowait",
        "select line::int4, (select 1 one) from items order by one",
        "select line from items union select id from orders order by line",
        "with recursive r(n) as (select 1 union select n from r) cycle n set seen using path select seen, path from r",
        "select j.line from (items a join items b using (line)) j",
        "select :name, $1, a[1:n] from (select array[1] as a, 1 n) s",
        "select typing_before_from",
        "select * from pg_temp.mine, current_date, rows from (f(), g()) x",
        "merge into items using orders o on true when not matched by source then delete",
        "insert into items default values on conflict on constraint items_key do nothing",
    ] {
        assert_eq!(unknown(script), [""; 0], "{script}");
    }
    let mut stale = names();
    stale.take_catalog(stale.catalog.clone());
    let checked = check("select nope from items", &stale);
    assert_eq!((checked.unknown, checked.wanted), (Vec::new(), [5].into()));
}

#[test]
fn a_name_leads_to_its_definition() {
    let meant = |text: &str| match look_up(&text.replace('|', ""), text.find('|').unwrap(), &names()).meaning {
        Some(Meaning::Objects(all)) => {
            all.iter().map(|it| format!("{:?} {}", it.kind, it.name)).collect::<Vec<_>>().join(", ")
        }
        Some(Meaning::Declared(span)) => format!("{span:?}"),
        None => String::new(),
    };
    for (text, expected) in [
        ("select 1; select s.l|abel from (select name as label from customers) s", "Column name"),
        ("select |o.id from orders o", "Table orders"),
        ("select 1 from public.ord|ers", "Table orders"),
        ("with orders as (select 1 as a) select * from ord|ers", "5..11"),
        ("select ta|x(1)", "Function tax, Function tax"),
        ("do $$ begin delete from it|ems; end $$", "Table items"),
        ("select 'ite|ms'", ""),
    ] {
        assert_eq!(meant(text), expected, "{text}");
    }
}

#[test]
fn no_half_typed_statement_panics() {
    let script = "with recursive a(x) as materialized (select distinct on (id) *, o.* from only (orders) o natural left join \
        (items join lateral f(1) as (n int) using (line)) j, rows from (g()) union all values (1)) insert into items as i (line) \
        table a on conflict do update set (line) = (select 'я', \"имя\" as from where) returning *; explain update x set from ,";
    let names = names();
    for (at, _) in script.char_indices() {
        for (text, caret) in [(script, at), (&script[..at], at), (&script[at..], 0)] {
            let found = suggest(text, caret, (&names, &[]), true);
            assert!(text.get(found.range).is_some() && text.get(look_up(text, caret, &names).span).is_some());
            assert!(check(text, &names).unknown.iter().all(|it| text.get(it.span.clone()).is_some()));
        }
    }
    assert_eq!(unknown(&format!("select {}nope from items", "(".repeat(100_000))), [""; 0]);
}
