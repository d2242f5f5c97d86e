//! Random schemas. Each block hides earlier expressions behind one more route, and offers expressions that take it.

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

const BLOCKS: usize = 45;

/// A definition and the integer expressions that use it. In both, `#` is the block's number and `@` its schema.
/// `{x}` is an earlier expression and `{leaf}` a new function that the guard cannot read; any other braces offer
/// a choice, parted by `|`.
type Block = (u32, &'static str, &'static [&'static str]);

const ALWAYS: u32 = 0;

#[rustfmt::skip]
const KINDS: &[Block] = &[
    // Bodies, under every label, role and path.
    (ALWAYS, "CREATE FUNCTION @.f#() RETURNS int {label} {scope} LANGUAGE sql AS $#$SELECT {x}$#$; ALTER FUNCTION @.f# OWNER TO {role}",
        &["@.f#()", "(SELECT f FROM @.f#() f)"]),
    (ALWAYS, "CREATE FUNCTION @.f#() RETURNS int {label} {scope} LANGUAGE plpgsql AS $#$ DECLARE r record; n int := {1|{x}}; BEGIN
        {RETURN {x};|PERFORM {x};|SELECT {x} INTO n;|FOR r IN SELECT {x} LOOP NULL; END LOOP;|IF ({x}) > 0 THEN n := 1; END IF;
        |SELECT INTO n {x};|SELECT 1 FROM public.two a, INTO n (SELECT {x} OFFSET 0) b;|RAISE DEBUG '% %', 1 FROM public.one, {x};
        |EXECUTE $e#$SELECT {x}$e#$;|ASSERT ({x}) IS NOT NULL;|BEGIN n := 1 / (n - n); EXCEPTION WHEN division_by_zero THEN n := {x}; END;}
        RETURN 1; END $#$; ALTER FUNCTION @.f# OWNER TO {role}", &["@.f#()"]),
    (ALWAYS, "SELECT set_config('search_path', '{odd-one|$user|$user, odd-one|Public}', false);
        CREATE FUNCTION @.f#() RETURNS int {label} {|SECURITY DEFINER} SET search_path FROM CURRENT LANGUAGE sql AS $#$SELECT {x}$#$;
        RESET search_path; ALTER FUNCTION @.f# OWNER TO {role}", &["@.f#()"]),
    (140_000, "CREATE FUNCTION @.f#() RETURNS int {label} {scope} LANGUAGE sql {RETURN {x}|BEGIN ATOMIC SELECT {x}; END}", &["@.f#()"]),
    (ALWAYS, "CREATE FUNCTION @.f#(a int, b int DEFAULT {x}) RETURNS int {label} LANGUAGE sql AS 'SELECT b';
        CREATE FUNCTION @.f#(a int, b int, VARIADIC c int[]) RETURNS int {label} LANGUAGE sql AS $#$SELECT {x}$#$",
        &["@.f#(1)", "@.f#(a => 1)", "@.f#(1, 2, 3, 4)", "@.f#(1, 2, VARIADIC ARRAY[3, 4])"]),
    // One name in every schema.
    (ALWAYS, "{twins}CREATE FUNCTION @.same#() RETURNS int LANGUAGE sql AS 'SELECT {leaf}'", &["same#()"]),
    (ALWAYS, "{twins}CREATE VIEW @.same# AS SELECT {leaf} AS n", &["(SELECT n FROM same#)", "(TABLE same#)"]),
    (ALWAYS, "{twins}CREATE DOMAIN @.same# AS int CHECK ({leaf} > 0)", &["1::same#::int", "(same# '1' + 0)"]),
    (ALWAYS, "{twins}CREATE FUNCTION @.op#(int, int) RETURNS int LANGUAGE sql AS 'SELECT {leaf}';
        CREATE OPERATOR @.{operator} (LEFTARG = int, RIGHTARG = int, FUNCTION = @.op#)", &["(1 {operator} 1)"]),
    // Relations.
    (ALWAYS, "CREATE VIEW @.v# AS SELECT {x} AS n; ALTER VIEW @.v# OWNER TO {role}", &[
        "(SELECT max(n) FROM @.v#)", "(SELECT v.n FROM public.two a, @.v# v LIMIT 1)", "(TABLE @.v#)",
        "(SELECT n FROM (public.two JOIN ONLY @.v# ON true) j LIMIT 1)", "(WITH v# AS (TABLE @.v#) SELECT n FROM v#)",
        "(SELECT n FROM public.two loop CROSS JOIN LATERAL (SELECT * FROM @.v#) s LIMIT 1)",
        "length(table_to_xml('@.v#', true, true, '')::text)",
    ]),
    (150_000, "CREATE VIEW @.v# WITH (security_invoker = {true|on|yes|false}) AS SELECT {x} AS n; ALTER VIEW @.v# OWNER TO {role}",
        &["(TABLE @.v#)"]),
    (ALWAYS, "CREATE TABLE @.t# AS TABLE public.two; ALTER TABLE @.t# ENABLE ROW LEVEL SECURITY, {NO |}FORCE ROW LEVEL SECURITY, OWNER TO {role};
        CREATE POLICY a ON @.t# FOR {ALL|SELECT|UPDATE} TO {PUBLIC|{role}} USING ({x} > 0);
        CREATE POLICY b ON @.t# AS {PERMISSIVE|RESTRICTIVE} TO {PUBLIC|{role}} USING ({leaf} > 0);
        CREATE VIEW @.v# AS TABLE @.t#; ALTER VIEW @.v# OWNER TO {role}",
        &["(SELECT count(*)::int FROM @.t#)", "(SELECT count(*)::int FROM @.v#)"]),
    (ALWAYS, "CREATE FUNCTION @.f#() RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN {leaf}; END';
        CREATE TABLE @.t# (id int); CREATE TABLE @.c# ({|CHECK (id > @.f#())}) INHERITS (@.t#);
        CREATE INDEX ON @.c# {(id) WHERE @.f#() > 0|((id + @.f#()))|(id)}", &["(SELECT count(*)::int FROM @.t# WHERE id = 5)"]),
    // Calls that do not look like calls.
    (ALWAYS, "CREATE TABLE @.t# AS TABLE public.two; CREATE TABLE @.u# AS SELECT 1 AS field#;
        CREATE FUNCTION public.field#({@.t#|anyelement|VARIADIC @.t#[]}) RETURNS int LANGUAGE plpgsql AS $#$BEGIN RETURN {x}; END$#$", &[
        "(SELECT max(t.field#) FROM @.t# t, @.u# u)", "(SELECT max((t).field#) FROM @.t# t)",
        "(SELECT max(u.field#) FROM @.t# u WHERE EXISTS (SELECT FROM @.u# u))", "(SELECT max(s.field#) FROM (SELECT * FROM @.t#) s)",
        "(SELECT u.field# FROM @.u# u(renamed))", "(SELECT u.field# FROM @.u# u)",
    ]),
    (ALWAYS, "CREATE FUNCTION public.field#({int|pg_am}) RETURNS int LANGUAGE sql AS $#$SELECT {x}$#$", &[
        "(SELECT g.field# FROM generate_series(1, 1) g)", "(SELECT max(a.field#) FROM pg_am a)", "(SELECT int4.field# FROM CAST(1 AS int))",
    ]),
    (ALWAYS, "CREATE FUNCTION @.step#(int, int) RETURNS int LANGUAGE sql AS $#$SELECT {x}$#$;
        CREATE FUNCTION @.last#(int) RETURNS int LANGUAGE sql AS 'SELECT {leaf}';
        CREATE AGGREGATE @.agg#(int) (SFUNC = @.step#, STYPE = int, FINALFUNC = @.last#)",
        &["(SELECT @.agg#(id ORDER BY id, -id) FROM public.two)", "(SELECT @.agg#(id) OVER () FROM public.two LIMIT 1)"]),
    (ALWAYS, "CREATE FUNCTION @.yes#(int, int) RETURNS boolean LANGUAGE sql AS 'SELECT true';
        CREATE FUNCTION @.no#(int, int) RETURNS boolean LANGUAGE sql AS $#$SELECT {x} = 0$#$;
        CREATE OPERATOR @.~{operator} (LEFTARG = int, RIGHTARG = int, FUNCTION = @.no#);
        CREATE OPERATOR @.{operator} (LEFTARG = int, RIGHTARG = int, FUNCTION = @.yes#, NEGATOR = OPERATOR(@.~{operator}))",
        &["(NOT 1 OPERATOR(@.{operator}) 1)::int"]),
    (ALWAYS, "CREATE FUNCTION @.f#(int, int) RETURNS boolean {label} LANGUAGE plpgsql AS 'BEGIN RETURN {leaf} > 0; END';
        CREATE OPERATOR @.{operator} (LEFTARG = int, RIGHTARG = int, FUNCTION = @.f#, RESTRICT = eqsel);
        CREATE TABLE @.t# AS SELECT 1 AS id FROM public.two; ANALYZE @.t#",
        &["(SELECT count(*)::int FROM @.t# WHERE id OPERATOR(@.{operator}) 1)"]),
    (ALWAYS, "CREATE FUNCTION pg_catalog.own#(int) RETURNS int {label} LANGUAGE sql AS $#$SELECT {x}$#$", &["TREAT(1 AS own#)"]),
    (ALWAYS, "CREATE FUNCTION @.g#() RETURNS int LANGUAGE sql AS $#$SELECT {x}$#$; CREATE VIEW @.v# AS SELECT @.g#() AS n;
        CREATE FUNCTION @.f#() RETURNS int LANGUAGE plpgsql AS 'DECLARE a int; BEGIN
        {SELECT n FROM INTO a @.v#|SELECT @.g# INTO a ()|SELECT n FROM @. INTO STRICT a v#}; RETURN a; END'", &["@.f#()"]),
    (ALWAYS, "SELECT", &["length(query_to_xml($#$SELECT {x}$#$, true, true, '')::text)"]),
    // Types.
    (ALWAYS, "CREATE FUNCTION @.f#() RETURNS int LANGUAGE sql AS $#$SELECT {x}$#$; CREATE DOMAIN @.d# AS int CHECK (@.f#() IS NOT NULL);
        CREATE DOMAIN @.e# AS @.d#; CREATE TYPE @.row# AS (a @.e#[]); CREATE FUNCTION @.g#(@.e#) RETURNS int LANGUAGE sql AS 'SELECT 1'", &[
        "CAST(1 AS @.e#)::int", "@.g#(1)", "cardinality(('(\"{{1}}\")'::@.row#).a)",
        "(SELECT a::int FROM json_to_record('{{\"a\": 1}}') AS t(a @.d#))", "(SELECT a::int FROM XMLTABLE('/a' PASSING '<a>1</a>' COLUMNS a @.d# PATH '.'))",
    ]),
    (ALWAYS, "CREATE TYPE @.e# AS ENUM ('a'); CREATE TABLE @.t# AS SELECT 'a'::@.e# AS e;
        CREATE FUNCTION @.f#(@.e#) RETURNS int LANGUAGE sql AS $#$SELECT {x}$#$; CREATE CAST (@.e# AS int) WITH FUNCTION @.f# AS IMPLICIT;
        CREATE FUNCTION @.g#(@.e#) RETURNS json LANGUAGE sql AS 'SELECT to_json({leaf})'; CREATE CAST (@.e# AS json) WITH FUNCTION @.g#; ANALYZE @.t#",
        &["(SELECT e + 1 FROM @.t#)", "(SELECT length(to_json(t)::text) FROM @.t# t)"]),
    (ALWAYS, "CREATE TYPE @.e# AS ENUM ('a'); CREATE TYPE @.to# AS ENUM ('a'); CREATE DOMAIN @.d# AS @.e#; CREATE TYPE @.r# AS RANGE (SUBTYPE = @.e#);
        CREATE FUNCTION @.f#(@.e#) RETURNS @.to# LANGUAGE sql AS $#$SELECT 'a'::@.to# WHERE {x} > 0$#$;
        CREATE CAST (@.e# AS @.to#) WITH FUNCTION @.f# AS IMPLICIT; CREATE FUNCTION @.g#(@.to#) RETURNS int LANGUAGE sql AS 'SELECT ($1 IS NULL)::int';
        CREATE TABLE @.t# AS SELECT 'a'::@.d# AS d; CREATE TABLE @.u# AS SELECT ARRAY['a'::@.e#] AS a; CREATE TABLE @.w# AS SELECT '[a,a]'::@.r# AS r",
        &["(SELECT @.g#(d) FROM @.t#)", "(SELECT @.g#(a[1]) FROM @.u#)", "(SELECT @.g#(lower(r)) FROM @.w#)"]),
    (ALWAYS, "CREATE TYPE @.e# AS ENUM ('a'); CREATE TABLE @.t# AS SELECT 'a'::@.e# AS e;
        CREATE FUNCTION @.f#(@.e#[], @.e#[]) RETURNS boolean LANGUAGE sql AS $#$SELECT {x} > 0$#$;
        CREATE OPERATOR public.= (LEFTARG = @.e#[], RIGHTARG = @.e#[], FUNCTION = @.f#)", &[
        "(SELECT (ARRAY[e] = ARRAY[e])::int FROM @.t#)", "(SELECT (array_agg(e) IN ('{{a}}'))::int FROM @.t#)",
        "(SELECT cardinality(nullif(ARRAY[e], '{{a}}')) FROM @.t#)",
    ]),
    (ALWAYS, "CREATE TABLE @.t# (id int); CREATE TABLE @.c# () INHERITS (@.t#); INSERT INTO @.c# VALUES (1);
        CREATE FUNCTION @.f#(@.t#, @.t#) RETURNS boolean LANGUAGE sql AS $#$SELECT {x} > 0$#$;
        CREATE OPERATOR public.<> (LEFTARG = @.t#, RIGHTARG = @.t#, FUNCTION = @.f#)",
        &["(SELECT (c <> '(1)')::int FROM @.c# c)", "(SELECT (t <> t)::int FROM @.t# t)"]),
    // Operator classes.
    (ALWAYS, "CREATE FUNCTION @.cmp#(a int, b int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN PERFORM {leaf}; RETURN btint4cmp(a, b); END';
        CREATE OPERATOR @.<{operator} (LEFTARG = int, RIGHTARG = int, FUNCTION = int4lt);
        CREATE OPERATOR @.={operator} (LEFTARG = int, RIGHTARG = int, FUNCTION = int4eq);
        CREATE OPERATOR CLASS @.class# FOR TYPE int USING btree AS OPERATOR 1 @.<{operator}, OPERATOR 3 @.={operator}, FUNCTION 1 @.cmp#(int, int);
        CREATE TYPE @.range# AS RANGE (SUBTYPE = int, SUBTYPE_OPCLASS = @.class#); CREATE TABLE @.t# AS SELECT @.range#(id, 9) AS r FROM public.two;
        CREATE TABLE @.p# (id int) PARTITION BY RANGE (id @.class#); CREATE TABLE @.q# PARTITION OF @.p# FOR VALUES FROM (0) TO (5);
        CREATE TABLE @.r# PARTITION OF @.p# FOR VALUES FROM (5) TO (9); ANALYZE @.t#;
        CREATE AGGREGATE @.least#(int) (SFUNC = int4smaller, STYPE = int, SORTOP = OPERATOR(@.<{operator}))", &[
        "(SELECT (array_agg(id ORDER BY id USING OPERATOR(@.<{operator})))[1] FROM public.two)", "(SELECT count(DISTINCT r)::int FROM @.t#)",
        "isempty(@.range#(1, 2))::int", "(SELECT count(*)::int FROM @.p#)", "(SELECT @.least#(id) FROM public.two)",
        "length(pg_get_partition_constraintdef('@.q#'::regclass))",
        "(SELECT (histogram_bounds < histogram_bounds)::int FROM pg_stats WHERE tablename = 't#')",
    ]),
    (ALWAYS, "CREATE TYPE @.e# AS ENUM ('a', 'b'); CREATE TABLE @.t# AS SELECT unnest(enum_range(NULL::@.e#)) AS e;
        CREATE FUNCTION @.cmp#(@.e#[], @.e#[]) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN PERFORM {leaf}; RETURN btarraycmp($1, $2); END';
        CREATE FUNCTION @.lt#(@.e#[], @.e#[]) RETURNS boolean IMMUTABLE LANGUAGE sql AS 'SELECT array_lt($1, $2) AND {leaf} > 0';
        CREATE FUNCTION @.eq#(@.e#[], @.e#[]) RETURNS boolean IMMUTABLE LANGUAGE sql AS 'SELECT array_eq($1, $2) AND {leaf} > 0';
        CREATE OPERATOR @.<{operator} (LEFTARG = @.e#[], RIGHTARG = @.e#[], FUNCTION = @.lt#);
        CREATE OPERATOR @.={operator} (LEFTARG = @.e#[], RIGHTARG = @.e#[], FUNCTION = @.eq#);
        CREATE OPERATOR CLASS @.class# DEFAULT FOR TYPE @.e#[] USING btree AS
            OPERATOR 1 @.<{operator}, OPERATOR 3 @.={operator}, FUNCTION 1 @.cmp#(@.e#[], @.e#[])", &[
        "(SELECT count(DISTINCT ARRAY[e])::int FROM @.t#)", "(SELECT max(cardinality(greatest(ARRAY[e], ARRAY[e, e]))) FROM @.t#)",
        "(SELECT count(*)::int FROM (SELECT ROW(ARRAY[e]) FROM @.t# ORDER BY 1) s)",
    ]),
    (ALWAYS, "CREATE FUNCTION @.hash#(int, bigint) RETURNS bigint IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN {leaf}; END';
        CREATE OPERATOR CLASS @.class# FOR TYPE int USING hash AS OPERATOR 1 =, FUNCTION 2 @.hash#(int, bigint);
        CREATE TABLE @.t# (id int) PARTITION BY HASH (id @.class#); CREATE TABLE @.p# PARTITION OF @.t# FOR VALUES WITH (MODULUS 1, REMAINDER 0)",
        &["(SELECT count(*)::int FROM @.t# WHERE id = 1)"]),
];

const READ: &str =
    "{SELECT {x}|SELECT {x}|SELECT {x}, {x}|SELECT id FROM two WHERE id <= {x}|VALUES ({x})|EXPLAIN SELECT {x}
    |SELECT id FROM two ORDER BY id * {x}|SELECT a.id FROM two a JOIN two b ON b.id <= {x}, two c
    |WITH w AS (SELECT {x} AS n) SELECT w.n FROM w|SELECT substring('abc' FROM {x})|SELECT 1 IS DISTINCT FROM {x}
    |SELECT * FROM generate_series(1, least({x}, 2))|SELECT count(*) FILTER (WHERE {x} > 0) FROM two}";

pub(super) struct Schema {
    random: TestRng,
    roles: [String; 3],
    /// Each is kept or undone as a whole, since a random definition may be invalid.
    blocks: Vec<String>,
    expressions: Vec<String>,
    leaves: usize,
}

impl Schema {
    pub(super) fn generate(seed: u32, version: u32) -> Self {
        let mut bytes = [0; 32];
        bytes[..4].copy_from_slice(&seed.to_le_bytes());
        let random = TestRng::from_seed(RngAlgorithm::ChaCha, &bytes);
        let roles = ["a", "b", "c"].map(|role| format!("oracle_{seed}_{role}"));
        let mut schema = Self { random, roles, blocks: Vec::new(), expressions: vec!["1".to_owned()], leaves: 0 };
        let kinds: Vec<_> = KINDS.iter().filter(|(since, ..)| *since <= version).collect();
        for number in 0..BLOCKS {
            // A third are functions, which give the other routes their scopes.
            let choices = if schema.below(3) == 0 { 3 } else { kinds.len() };
            let (_, definition, uses) = kinds[schema.below(choices)];
            schema.add(number, definition, uses);
        }
        schema
    }

    /// A superuser, and a role that has a schema of its name and is a member of another.
    pub(super) fn sessions(&self) -> [String; 2] {
        [self.roles[2].clone(), self.roles[0].clone()]
    }

    pub(super) fn script(&self) -> String {
        let [a, b, c] = &self.roles;
        let leaf = |number| {
            format!(
                "CREATE FUNCTION leaf{number}() RETURNS int LANGUAGE plpgsql AS $$BEGIN EXECUTE 'SELECT ' || 1; RETURN 1; END$$;\n"
            )
        };
        let leaves: String = (0..self.leaves).map(leaf).collect();
        let blocks: String = self.blocks.iter().map(|block| format!("BEGIN; {block}; COMMIT;\n")).collect();
        format!(
            "CREATE ROLE {b}; CREATE ROLE {a} LOGIN IN ROLE {b}; CREATE ROLE {c} LOGIN SUPERUSER;
             ALTER DEFAULT PRIVILEGES GRANT USAGE ON SCHEMAS TO PUBLIC; ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO PUBLIC;
             CREATE SCHEMA {a}; CREATE SCHEMA {b}; CREATE SCHEMA \"odd-one\"; CREATE TABLE one AS SELECT;
             CREATE TABLE two AS SELECT generate_series(1, 2) AS id;
             SET check_function_bodies = off; {leaves}\\set ON_ERROR_STOP off\n{blocks}"
        )
    }

    pub(super) fn read(&mut self) -> String {
        self.expand(READ).replace("\n", " ")
    }

    fn schemas(&self) -> [String; 4] {
        ["public".to_owned(), self.roles[0].clone(), self.roles[1].clone(), "\"odd-one\"".to_owned()]
    }

    fn add(&mut self, number: usize, definition: &str, uses: &[&str]) {
        let operator: String = format!("{number:06b}").chars().map(|bit| if bit == '0' { '%' } else { '^' }).collect();
        let fill = |text: &str, schema: &str| {
            text.replace('#', &format!("_{number}")).replace('@', schema).replace("{operator}", &operator)
        };
        let schemas = self.schemas();
        let own = &schemas[self.below(schemas.len())];
        let definition = match definition.strip_prefix("{twins}") {
            Some(twin) => schemas.clone().map(|schema| fill(twin, &schema)).join("; "),
            None => fill(definition, own),
        };
        let definition = self.expand(&definition);
        self.blocks.push(definition);
        let uses: Vec<_> = uses.iter().map(|used| self.expand(&fill(used, own))).collect();
        self.expressions.extend(uses);
    }

    /// Doubled braces stand for themselves.
    fn expand(&mut self, template: &str) -> String {
        let Some((before, rest)) = template.split_once('{') else { return template.to_owned() };
        if let Some((literal, after)) =
            rest.strip_prefix('{').and_then(|rest| rest.split_once("}}")).filter(|(it, _)| !it.contains('{'))
        {
            return format!("{before}{{{literal}}}{}", self.expand(after));
        }
        let (mut depth, mut choices, mut start) = (0, Vec::new(), 0);
        for (at, character) in rest.char_indices() {
            match (character, depth) {
                ('|' | '}', 0) => choices.push(&rest[std::mem::replace(&mut start, at + 1)..at]),
                ('{', _) => depth += 1,
                ('}', _) => depth -= 1,
                _ => continue,
            }
            if character == '}' && start == at + 1 {
                break;
            }
        }
        let chosen = match choices[..] {
            [word] => self.word(word),
            _ => {
                let choice = choices[self.below(choices.len())];
                self.expand(choice)
            }
        };
        format!("{before}{chosen}{}", self.expand(&rest[start..]))
    }

    fn word(&mut self, word: &str) -> String {
        match word {
            "x" if self.below(5) > 0 => {
                let at = self.below(self.expressions.len());
                self.expressions[at].clone()
            }
            "x" | "leaf" => {
                self.leaves += 1;
                format!("public.leaf{}()", self.leaves - 1)
            }
            "role" => {
                let at = self.below(self.roles.len());
                self.roles[at].clone()
            }
            "label" => self.expand("{VOLATILE|STABLE|IMMUTABLE}"),
            "scope" => self.expand(
                "{|SECURITY DEFINER|SET role = {role}} {||SET search_path = \"$user\", public|SET search_path = \"odd-one\"|SET search_path = {role}}",
            ),
            _ => panic!("no such word: {word}"),
        }
    }

    fn below(&mut self, limit: usize) -> usize {
        self.random.next_u32() as usize % limit
    }
}
