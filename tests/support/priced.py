"""A conversation whose every response costs the same."""

from tests.support.work import Work

# With Opus 4.5 at $5 and $25 a million, 100,000 tokens in and 20,000 out make a dollar.
MODEL = "claude-opus-4-5-20251101"
A_DOLLAR = {"input_tokens": 100_000, "output_tokens": 20_000}


class Priced(Work):
    model, usage = MODEL, A_DOLLAR

    def write(self, *records):
        for record in records:
            if record["type"] == "assistant":
                record["message"] |= {
                    "id": f"{self.conversation}-{record['uuid']}",
                    "model": self.model,
                    "usage": self.usage,
                }
        super().write(*records)

    def starting(self, at):
        self.seconds = iter(range(int(at), int(at) + 10**6))
        return self


def struggle_and_dead_end(log):
    """Eleven responses: three in the struggle after its first failure, and three in the dead end."""
    log.prompt("Fix the total.")
    log.reason("See what fails.")
    log.tests("test_total")
    log.reason("The sign is wrong.")
    log.edit("cart.py", "a - b", "a + b")
    log.tests()
    log.prompt("Now round it.")
    log.reason("Round each line.")
    log.edit("line.py", "amount", "round(amount)")
    log.reason("That loses cents.")
    log.run("git log -1")
    log.edit("line.py", "round(amount)", "amount")
    log.say("Left as it was.")
    return log
