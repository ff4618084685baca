"""A conversation with every kind of row that a search finds."""

from tests.support.transcripts import Claude

REFUSAL = (
    "The user doesn't want to proceed with this tool use. The tool use was rejected (eg. if it was a file edit, the "
    "new_string was NOT written to the file). To tell you how to proceed, the user said:\nNo sleeps in this code."
)


def work_on_the_cart():
    log = Claude()

    def edit(path, new, *result):
        log.call("Edit", {"file_path": str(log.project / path), "old_string": "close()", "new_string": new}, *result)

    log.prompt("The cart's tests are flaky.")
    log.call("Read", {"file_path": str(log.project / "cart/pty.go")})
    log.reason("The terminal is closed twice, so guard the close.")
    edit("cart/pty.go", "once(close)")
    edit("cart/pty_test.go", "check(close)")
    log.call("Bash", {"command": "go test ./cart"}, "Exit code 1\n--- FAIL: TestClose: bad file descriptor", True)
    log.reason("A sleep would hide the race.")
    edit("cart/pty.go", "sleep(1)", REFUSAL, True)
    log.prompt("Leave it for now.")
    log.reason("I will leave cart/pty.go as it is, and say what is left to do about the race between the two closes.")
    return log
