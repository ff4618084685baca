"""What is stored of a call's result."""

from think_tui.checks.commands import read_command
from think_tui.checks.git_output import read_git_output
from think_tui.checks.judging import has_a_summary
from think_tui.checks.output import headline
from think_tui.clients.entries import Result
from think_tui.ingest import fitting
from think_tui.ingest.fitting import safe
from think_tui.session.facts import CallEnded
from think_tui.session.turns import Step
from think_tui.text.display import shorten


def end_of(action: int, result: Result, step: Step | None) -> CallEnded:
    """The event for a result. Output is kept only of a failure or a check, and of git only the files and commits."""
    ended = CallEnded(action, "done", is_backgrounded=result.is_backgrounded)
    checks = read_command(step.subject).checks if step and step.kind == "command" else ()
    if result.refusal is not None and not (step and step.kind == "plan"):
        ended.refusal = safe(result.refusal, 2000)
        ended.state, ended.result = "refused", shorten(ended.refusal, 300)
    elif result.refusal is None and (result.failed or result.exit_code):
        ended.output = fitting.output_text(result.output, checks)
        ended.state, ended.result = "failed", shorten(headline(ended.output) or ended.output, 300)
    elif checks and step and (step.is_known_check or result.hidden_failure or has_a_summary(result.output)):
        ended.output = fitting.output_text(result.output, checks)
    if checks and ended.output:
        heads = [each.visibility.head for each in checks if each.visibility.head]
        # Clients strip a last blank line.
        ended.is_cut = result.is_cut or any(result.output.count("\n") + 2 >= each for each in heads)
    ended.hidden_failure = result.hidden_failure and safe(result.hidden_failure, 40)
    seconds = result.seconds
    if seconds is None and step and result.at and result.at > step.call.at:
        seconds = result.at - step.call.at
    ended.seconds = round(seconds, 3) if seconds is not None and 0 <= seconds < 1e9 else None
    ended.exit_code = result.exit_code if abs(result.exit_code or 0) < 2**40 else None
    ended.diffs, ended.files = fitting.diffs_and_files(result.edits)
    if step and step.git_commands and not result.is_backgrounded:
        files, commits, is_whole = result.git or read_git_output(step.git_commands, result.output)
        ended.git_files = [
            each._replace(path=safe(each.path, 1000), source=each.source and safe(each.source, 1000)) for each in files
        ]
        ended.commits = [[safe(text, 300) for text in each] for each in commits]
        ended.is_whole_status = is_whole and ended.state == "done" and not result.is_cut
    return ended


def with_what_was_known(news: Result, step: Step, output: str) -> Result:
    """Later news of a background command, filled in with its exit code or its `output` so far."""
    if news.exit_code is None:
        news.exit_code, news.seconds = step.exit_code, step.seconds
    # The first result only said that the command had been sent to the background.
    if not news.output and "background" not in output[:60]:
        news.output, news.is_cut = output, step.is_cut
    return news
