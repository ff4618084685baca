"""Whether Codex would run our hooks. Trust is the user's to give, so this only reads."""

import hashlib
import json
import re
from collections.abc import Sequence
from pathlib import Path

from think_tui.clients.installed import ClientEnvironment, InstalledHook

_REMEDY = 'Start `codex` and answer "Hooks need review", or use /hooks there.'


def why_hooks_are_off(
    environment: ClientEnvironment, config: Path, file: Path, hooks: Sequence[InstalledHook]
) -> str | None:
    if environment.value(config, "features", "hooks") is False:
        return f"`hooks = false` under [features] in {config} turns them off. Delete that line."
    untrusted, changed = [], []
    for hook in hooks:
        position = f"{_snake_case(hook.event)}:{hook.at}:{hook.place}"
        # It may have followed a link to its folder.
        paths = (file, file.parent.resolve() / file.name)
        states = (environment.value(config, "hooks", "state", f"{path}:{position}") for path in paths)
        state = next((each for each in states if isinstance(each, dict)), {})
        if state.get("enabled") is False:
            return f"Our {hook.event} hook is switched off in Codex. Switch it on with /hooks there."
        if "trusted_hash" not in state:
            untrusted.append(hook.event)
        elif state["trusted_hash"] != fingerprint(hook):
            changed.append(hook.event)
    for events, fault in ((changed, "changed since you trusted them"), (untrusted, "are not yet trusted")):
        if events:
            which = "They" if len(events) == len(hooks) else f"Those at {', '.join(events)}"
            return f"{which} {fault}, so Codex skips them. {_REMEDY}"
    return None


def fingerprint(hook: InstalledHook) -> str:
    """What Codex stores on trusting a hook: a digest of its settings, with the defaults filled in."""
    identity = {"event_name": _snake_case(hook.event), "hooks": [{"async": False, **hook.hook}]}
    if (matcher := hook.group.get("matcher")) is not None:
        identity["matcher"] = matcher
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{hashlib.sha256(text.encode(errors='replace')).hexdigest()}"


def _snake_case(event: str) -> str:
    return re.sub("(?<!^)(?=[A-Z])", "_", event).lower()
