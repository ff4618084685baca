import os
import sys

import anyio
import pytest

from think_tui.mcp.server.pipes import PipeWriter


@pytest.mark.anyio
@pytest.mark.skipif(sys.platform == "win32", reason="pipes block there")
async def test_a_cancelled_write_never_leaves_half_a_line():
    reading, writing = os.pipe()
    line = "x" * 500_000 + "\n"

    async def write_until_cancelled():
        with anyio.move_on_after(0):
            await PipeWriter(writing).write(line)
        os.close(writing)

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(write_until_cancelled)
        with open(reading) as pipe:
            assert await anyio.to_thread.run_sync(pipe.read) == line
