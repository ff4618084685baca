from think_tui.clients.diffs import creation, replacement


def test_a_replacement_has_context_and_no_place():
    assert replacement("a\nb\nc", "a\nB\nc") == "@@\n a\n-b\n+B\n c"
    assert replacement("same", "same") == ""
    assert replacement("-- x", "@@ y") == "@@\n--- x\n+@@ y"


def test_a_huge_change_is_replaced_whole_less_what_its_ends_share():
    old, new = ("\n".join(["top", *(f"{word}{n}" for n in range(600)), "end"]) for word in "ab")
    lines = replacement(old, new).split("\n")
    assert (len(lines), lines[1], lines[-1]) == (1201, "-a0", "+b599")


def test_a_new_file_has_its_place():
    assert creation("a\nb\n") == "@@ -0,0 +1,2 @@\n+a\n+b"
