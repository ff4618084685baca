import pytest

from think_tui.setup.files import TextFile


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_a_file_is_written_back_in_the_encoding_that_it_had(tmp_path, encoding):
    path = tmp_path / "config.toml"
    path.write_bytes("# café\r\n".encode(encoding))
    file = TextFile(path)
    file.text += "# 日本\r\n"
    file.save()
    assert path.read_bytes() == "# café\r\n# 日本\r\n".encode(encoding)
