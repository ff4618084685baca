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


def test_an_edit_keeps_three_lines_of_context_whether_or_not_lines_inside_it_match():
    above, below = "1\n2\n3\n4\n", "\n5\n6\n7\n8"
    assert replacement(f"{above}a{below}", f"{above}b\nc{below}") == "@@\n 2\n 3\n 4\n-a\n+b\n+c\n 5\n 6\n 7"
    changed = replacement(f"{above}a\nsame\nb{below}", f"{above}c\nsame\nd{below}")
    assert changed == "@@\n 2\n 3\n 4\n-a\n+c\n same\n-b\n+d\n 5\n 6\n 7"
