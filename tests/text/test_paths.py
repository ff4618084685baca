import pytest

from think_tui.text.paths import home_pattern, relative_command, relative_diff, relative_text

ROOT = "/srv/shop"


@pytest.mark.parametrize(
    ("text", "directory", "expected"),
    [
        ('File "/srv/shop/a.py", and [b](/srv/shop/.ci/b:3)', ROOT + "/", 'File "a.py", and [b](.ci/b:3)'),
        (r"at C:\work\shop\src\a.py", r"C:\work\shop", r"at src\a.py"),
        ("It is `/srv/shop`, or /srv/shop/", ROOT, "It is `./`, or ./"),
        ("GET /app/login fails in /app/web/main.py", "/app", "GET /app/login fails in web/main.py"),
    ],
)
def test_paths_in_the_worktree_lose_its_name(text, directory, expected):
    assert relative_text(text, directory) == expected


@pytest.mark.parametrize("directory", [ROOT, "/", None])
def test_other_paths_stay(directory):
    text = "/srv/shop-old/a /mnt/srv/shop/a file:///srv/shop/a https://example.com/srv/shop/a /srv/shop.git"
    assert relative_text(text, directory) == relative_command(text, directory) == text


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ('cd "/srv/shop" && pytest /srv/shop/tests', "pytest tests"),
        ("git -C /srv/shop log; /srv/shop/run.sh", "git -C . log; ./run.sh"),
        ("go test /srv/shop/...", "go test ./..."),
        ("cd /srv/shop/web && cat /srv/shop/a.py", "cd web && cat /srv/shop/a.py"),
    ],
)
def test_a_command_keeps_its_meaning(command, expected):
    assert relative_command(command, ROOT) == expected


def test_a_diff_keeps_a_path_that_is_its_point():
    assert relative_diff("+see /srv/shop/a.py", ROOT) == "+see a.py"
    mended = "-open('/srv/shop/a.py')\n+open('a.py')"
    assert relative_diff(mended, ROOT) == mended


@pytest.mark.parametrize(
    ("home", "text", "shortened"),
    [
        ("/home/me", "diff a/home/me/z vscode://file/home/me/b /home/me.", "diff a~/z vscode://file~/b ~."),
        ("/home/me", "%2Fhome%2Fme%2Fa /home/me2 /home/me.old", "~%2Fa /home/me2 /home/me.old"),
        ("/home/me", "/home/me/.claude/projects/-home-me-shop", "~/.claude/projects/~-shop"),
        ("/root", "\x1b[35m/root/a src/root/b /rooted", "\x1b[35m~/a src/root/b /rooted"),
        ("C:\\Users\\me", "c:\\\\Users\\\\me C:/Users/me/a /c/Users/me", "~ ~/a ~"),
        ("/", "/etc", "/etc"),
    ],
)
def test_the_home_folder_is_found_in_any_spelling(home, text, shortened):
    assert home_pattern(home, None).sub("~", text) == shortened
