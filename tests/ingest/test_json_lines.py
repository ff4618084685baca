import base64
import json
import random
import tracemalloc

import pytest

from think_tui.ingest import json_lines, long_lines
from think_tui.ingest.json_lines import read_records, seal
from think_tui.ingest.long_lines import BASE64_MARK, CUT_MARK, Shrinker
from think_tui.text.log_files import zstd

AWKWARD = ["a", " ", '"', "\\", "/", "\n", "\x01", "é", "語", "😀", "\u0a0a", "\u2028", "\\u", "{"]


def text_of(rng, length):
    return "".join(rng.choices(AWKWARD, k=length))


def image(size):
    return base64.b64encode(random.Random(size).randbytes(size)).decode()


def write(tmp_path, content, name="log.jsonl"):
    (path := tmp_path / name).write_bytes(content)
    return path


def lines_of(*values):
    return "".join(json.dumps(each) + "\n" for each in values).encode()


def values(path, **options):
    return [each.fault or each.value for each in read_records(path, **options)]


@pytest.fixture
def small_limits(monkeypatch):
    monkeypatch.setattr(json_lines, "WHOLE_LINE_BYTES", 128)
    monkeypatch.setattr(json_lines, "_PIECE_BYTES", 36)
    monkeypatch.setattr(long_lines, "KEPT_BYTES", 64)
    monkeypatch.setattr(long_lines, "BASE64_RUN", 32)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_a_log_reads_however_it_was_saved(tmp_path, encoding):
    path = write(tmp_path, '{"a": "\u0a0a😀"}\r\n\r\n  \n[2]'.encode(encoding))
    assert values(path) == [{"a": "\u0a0a😀"}, [2]]
    assert values(path, is_live=True) == [{"a": "\u0a0a😀"}]
    assert list(read_records(path))[-1].end == path.stat().st_size


def test_a_fault_names_its_line_and_the_next_line_still_reads(tmp_path):
    path = write(tmp_path, b'"\xff"\nnope\n\n' + b"[" * 100_000 + b"\n" + b"1" * 5000 + b'\n{}\n{"a')
    assert values(path) == [
        "\ufffd",
        "line 2 is not valid JSON (Expecting value)",
        "line 4 is nested too deeply",
        "line 5 is not valid JSON (a number is too long)",
        {},
        "line 7 is not valid JSON (Unterminated string starting at); the file ends in the middle of it",
    ]


def test_a_record_may_hold_more_values_than_a_message(tmp_path):
    assert values(write(tmp_path, lines_of([0] * 200_000))) == [[0] * 200_000]


def test_a_line_that_grows_while_it_is_read_is_not_taken_for_two(tmp_path):
    path = write(tmp_path, b"[1]\n[2")
    records = read_records(path)
    assert [next(records).value, next(records).value] == [[1], None]
    path.write_bytes(b"[1]\n[2]\n")
    assert list(records) == []


@pytest.mark.parametrize("seed", range(40))
def test_any_chunking_and_resuming_gives_the_same_records(tmp_path, small_limits, seed):
    rng = random.Random(seed)
    lines = [json.dumps([text_of(rng, rng.choice([3, 40, 300]))], ensure_ascii=rng.random() < 0.5) for _ in range(9)]
    lines += ["", "{broken", json.dumps({"data": image(300)})]
    rng.shuffle(lines)
    encoding = rng.choice(["utf-8", "utf-8", "utf-8-sig", "utf-16"])
    content = "".join(line + rng.choice(["\n", "\r\n"]) for line in lines).encode(encoding)
    whole = list(read_records(write(tmp_path, content)))
    assert [each.fault is None for each in whole] == [line != "{broken" for line in lines if line]

    followed = []
    for cut in [*sorted(rng.sample(range(len(content)), 25)), len(content)]:
        followed += read_records(write(tmp_path, content[:cut]), followed[-1].end if followed else 0, is_live=True)
    assert followed == whole

    cut = rng.randrange(len(content))
    packed = write(tmp_path, zstd.compress(content[:cut]) + zstd.compress(content[cut:]), "log.jsonl.zst")
    assert list(read_records(packed)) == whole
    for at, record in enumerate(whole, 1):
        assert list(read_records(packed, record.end)) == whole[at:]


@pytest.mark.parametrize("seed", range(150))
def test_shrinking_keeps_json_valid_and_both_ends_of_each_text(small_limits, seed):
    rng = random.Random(seed)
    texts = [text_of(rng, rng.choice([0, 5, 60, 400])) for _ in range(6)]
    before, after = text_of(rng, 3) + rng.choice("\né\\ "), " " + text_of(rng, 3)
    source = json.dumps([texts, before + image(600) + after], ensure_ascii=rng.random() < 0.5)
    source = source.replace("/", "\\/") if seed % 2 else source
    shrinker, at = Shrinker(), 0
    while at < len(source):
        shrinker.add(source[at : (at := at + rng.choice([1, 2, 7, 50, 900]))])
    shrunk, pasted = json.loads(shrinker.finish())
    assert pasted == before + BASE64_MARK + after
    for text, kept in zip(texts, shrunk, strict=True):
        head, is_cut, tail = kept.partition(CUT_MARK)
        if is_cut:
            assert head and tail and text.startswith(head) and text.endswith(tail)
        else:
            assert kept == text and len(text) < 400


def test_a_line_of_images_and_giant_output_keeps_its_text_in_bounded_memory(tmp_path):
    def record(data, output):
        images = [{"source": {"data": data}}, {"image_url": f"data:image/png;base64,{data}"}]
        return {"content": [*images, f"see ![](data:image/png;base64,{data}) here"], "output": output}

    output = "first\n" + "a line of output\n" * 1_000_000 + "last"
    path = write(tmp_path, lines_of(record(image(9_000_000), output), "next"))
    tracemalloc.start()
    huge, following = values(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    head, tail = huge["output"].split(CUT_MARK)
    assert (huge, following) == (record(BASE64_MARK, huge["output"]), "next")
    assert output.startswith(head) and output.endswith(tail) and min(len(head), len(tail)) > 400_000
    assert peak < path.stat().st_size / 2


def test_a_line_past_a_limit_is_a_fault_and_the_next_line_still_reads(tmp_path, monkeypatch):
    monkeypatch.setattr(json_lines, "RAW_LINE_BYTES", 6 << 20)
    monkeypatch.setattr(json_lines, "SHRUNK_LINE_BYTES", 2 << 20)
    assert values(write(tmp_path, lines_of("x" * (7 << 20), ["word " * 200] * 5000, 3))) == [
        "line 1 is longer than the limit of 6 MiB",
        "line 2 is longer than the limit of 2 MiB, even with its long texts cut",
        3,
    ]


def test_a_damaged_compressed_log_gives_what_it_can_and_then_says_so(tmp_path):
    first, second = zstd.compress(lines_of(1, 2)), zstd.compress(lines_of(3))
    path = write(tmp_path, first + second[:-2], "log.zst")
    assert values(path)[:2] == values(path, is_live=True)[:2] == [1, 2]
    assert values(path)[-1] == "line 3 cannot be read: the compressed file is cut short"
    assert not any(each.fault for each in read_records(path, is_live=True))
    path.write_bytes(first + b"not compressed at all")
    assert values(path)[:2] == [1, 2]
    assert values(path)[2].startswith("line 3 cannot be read: the compressed file is corrupt (")
    path.write_bytes(b"not compressed at all")
    assert values(path)[0].startswith("line 1 cannot be read: the compressed file is corrupt (")


def test_a_compressed_log_is_read_up_to_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(json_lines, "FILE_BYTES", 7)
    *read, fault = values(write(tmp_path, zstd.compress(lines_of(*range(9))), "log.zst"))
    assert read == [0, 1, 2]
    assert fault.startswith("line 4 cannot be read: the compressed file holds more than the limit")


def test_the_seal_outlasts_appending_but_not_rewriting(tmp_path):
    sealed = seal(write(tmp_path, b"[1]\n"), 4)
    assert seal(write(tmp_path, b"[1]\n[2]\n"), 4) == sealed
    assert sealed not in (seal(write(tmp_path, b"[3]\n[2]\n"), 4), seal(write(tmp_path, b"[1"), 4))
