from desktop import until


def text_of(reader):
    return reader.call("editor_current_query")["text"]


def settle(desktop):
    desktop.wait_until_still((250, 100), (1000, 600), 0.8)


def test_sql_is_completed_formatted_and_run_with_parameters(reader, desktop):
    reader.ide.write("select count(*) from orders o join customers c on")
    settle(desktop)
    desktop.key("space")
    settle(desktop)
    desktop.key("Tab")
    desktop.type(" where c.id<=:most")
    reader.ide.command("Format SQL")
    formatted = "select count(*)\nfrom orders o\njoin customers c on c.id = o.customer_id\nwhere c.id <= :most"
    until("the formatted text", lambda: text_of(reader) == formatted)
    desktop.key("ctrl+Return")
    desktop.type("300\n")
    until("the count", lambda: reader.call("result_last_get").get("rows") == [["2000"]])


def test_a_name_is_found_and_followed_by_key_and_by_mouse(reader, desktop):
    desktop.key("ctrl+p")
    desktop.type("ordtouch\n")
    until("the trigger", lambda: "CREATE TRIGGER orders_touch_updated_at" in text_of(reader))
    reader.ide.write("TABLE customer_totals")
    desktop.mouse((400, 102), "keydown", "ctrl", "click", 1, "keyup", "ctrl")
    until("the view", lambda: text_of(reader).startswith("CREATE OR REPLACE VIEW public.customer_totals"))


def test_the_form_writes_ddl_and_the_diagram_is_exported(reader, desktop, profile):
    desktop.key("ctrl+shift+f")
    desktop.type("public.products")
    settle(desktop)
    desktop.key("Down", "F2")
    settle(desktop)
    desktop.key("End", "s", "ctrl+Return")
    until("the DDL", lambda: text_of(reader).endswith("ALTER TABLE public.products RENAME TO productss;\n"))
    desktop.key("ctrl+6")
    settle(desktop)
    desktop.key("ctrl+shift+x")
    reader.ide.choose_file(picture := profile / "shop.svg")
    until("the picture", picture.exists)
    assert picture.read_text().count("<path") == 3
