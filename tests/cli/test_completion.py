import shutil
import subprocess

import pytest

from think_tui.cli import main


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
@pytest.mark.parametrize(
    ("typed", "offered"), [("rew", ["rewind"]), ("setup q", ["qwen"]), ("break add --pa", ["--path"])]
)
def test_bash_completes_commands_clients_and_flags(typed, offered, capsys):
    main(["completion", "bash"])
    script, words = capsys.readouterr().out, ["think-tui", *typed.split()]
    script += f"""
        COMP_WORDS=({" ".join(words)}); COMP_CWORD={len(words) - 1}
        $(complete -p think-tui | grep -o '_shtab[^ ]*'); echo "${{COMPREPLY[@]}}"
    """
    assert subprocess.run(["bash"], input=script, capture_output=True, text=True).stdout.split() == offered


@pytest.mark.parametrize("shell", ["zsh", "fish", "powershell"])
def test_each_other_shell_gets_a_script(shell, capsys):
    assert main(["completion", shell]) == 0 and "rewind" in capsys.readouterr().out
