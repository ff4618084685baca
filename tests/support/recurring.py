"""Conversations that stumble over the same standing fact."""

from tests.support.work import Work

NO_MODULE = "go: cannot find main module, but found .git/config in /home/dev/shop\n\tto create a module there, run:"
GO_PASSES = "ok  \tshop/cart\t0.012s"


def stumble(name, hour, package="./..."):
    log = Work(name)
    log.seconds = iter(range(1_780_000_000 + 3600 * hour, 1_790_000_000))
    log.prompt(f"Task {name}.")
    log.reason("Run the tests first.")
    log.run(f"go test {package}", NO_MODULE, 1)
    log.run("ls src", "go.mod")
    log.run(f"cd src && go test {package}", GO_PASSES)
    return log
