import subprocess
import sys


def test_dialogs_and_their_libraries_wait_until_after_the_first_paint():
    code = "import sys, think_tui.ui.app; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    late = {"rapidfuzz", "think_tui.ui.screens.dialog", "think_tui.ui.render.details", "think_tui.ui.render.prose"}
    late |= {"watchdog", "genai_prices", "numpy", "onnxruntime"}
    assert "think_tui.ui.keys" in loaded and not late & set(loaded)
