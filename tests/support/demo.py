from think_tui.cli.demo_agent import script
from think_tui.steering.commands import Steering


def play_demo(agent):
    for step in script():
        if "note" in step:
            Steering(agent.dispatcher.repository, "cli").note(agent.id, agent.session.last_id, step["note"])
        else:
            agent.call(step.pop("tool", "sequentialthinking"), **step)
