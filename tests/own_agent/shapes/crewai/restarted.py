"""What a crash meets besides the call: a finished task with a checkpoint, or questions that are about no call."""

from crewai import Agent, CheckpointConfig, Crew, Task
from crewai.flow import Flow, HumanFeedbackPending, human_feedback, listen, persist, start
from crewai.hooks import before_tool_call
from crewai.tools import BaseTool


class Refund(BaseTool):
    name: str = "refund_order"
    description: str = "Refund an order."

    def _run(self, order: str) -> str:
        return "Refunded."


@before_tool_call(tools=["refund_order"])
def ask_first(context):
    return input(f"Refund {context.tool_input}?") == "yes"


def cashier():
    return Agent(role="Cashier", goal="Pay.", backstory="Fair.", tools=[Refund()])


def crew():
    agents = [Agent(role="Reader", goal="Read.", backstory="Quick."), cashier()]
    tasks = [Task(description="Settle {claim}", expected_output="A report.", agent=each) for each in agents]
    return Crew(agents=agents, tasks=tasks, checkpoint=CheckpointConfig())


class AskLater:
    def request_feedback(self, context, flow):
        raise HumanFeedbackPending(context=context)


@persist()
class AskedTwice(Flow):
    _skip_auto_memory = True

    @start()
    @human_feedback(message="Take it?", provider=AskLater())
    def take(self):
        return "A ticket."

    @listen(take)
    @human_feedback(message="Now?", provider=AskLater())
    def plan(self):
        return "A plan."

    @listen(plan)
    def settle(self):
        cashier().kickoff("Settle the ticket.")
