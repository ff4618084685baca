"""Installs the real clients with npm, each version in a prefix of its own."""

import subprocess


class NotInstalled(Exception):
    pass


def _npm(*words):
    try:
        ran = subprocess.run(["npm", *words], capture_output=True, text=True, check=False)
    except FileNotFoundError:
        raise NotInstalled("npm is not on the PATH.") from None
    if ran.returncode:
        raise NotInstalled(f"`npm {' '.join(words)}` failed:\n{ran.stderr[-1000:]}")
    return ran.stdout.strip()


def latest_version(package):
    return _npm("view", package, "dist-tags.latest")


def install(folder, package, version):
    """Return the prefix that holds that version of the package."""
    prefix = folder / f"{package.lstrip('@').replace('/', '-')}-{version}"
    if not (done := prefix / "installed").exists():
        print(f"Installing {package} {version} in {prefix}", flush=True)
        _npm("install", "--prefix", str(prefix), "--no-audit", "--no-fund", f"{package}@{version}")
        done.touch()
    return prefix


def install_node(folder):
    """Return a prefix that holds Node 22, which several clients need."""
    machine = _npm("exec", "--call", "node -p process.arch")
    return install(folder, f"node-linux-{machine}", "22")
