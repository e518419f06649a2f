"""A LangGraph agent whose refunds wait for a person in Holdpoint: python agent.py "Refund order 7"

LangGraph runs a node again from its start when it resumes, and again at each replay of a checkpoint. So `ask` answers
the interrupt, and the refund goes through `gate` with the same key, which lets it happen once.
"""

import json
import operator
import os
import sys
import urllib.request
from typing import Annotated, TypedDict

from holdpoint import ask, gate
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, interrupt

REFUND = {
    "name": "refund",
    "description": "Refund an order",
    "parameters": {"type": "object", "properties": {"order": {"type": "string"}}, "required": ["order"]},
}


class State(TypedDict):
    messages: Annotated[list, operator.add]


def refund(arguments: dict) -> str:
    with open("refunds.txt", "a") as refunds:
        print(arguments["order"], file=refunds)
    return f"Refunded order {arguments['order']}."


def model(state: State) -> State:
    url = os.environ.get("OPENAI_BASE_URL", "https://api.openai.com/v1") + "/chat/completions"
    headers = {"Authorization": f"Bearer {os.environ['OPENAI_API_KEY']}", "Content-Type": "application/json"}
    tools = [{"type": "function", "function": REFUND}]
    body = {"model": "gpt-5", "messages": state["messages"], "tools": tools, "parallel_tool_calls": False}
    with urllib.request.urlopen(urllib.request.Request(url, json.dumps(body).encode(), headers)) as reply:
        return {"messages": [json.load(reply)["choices"][0]["message"]]}


def tool(state: State) -> State:
    [call] = state["messages"][-1]["tool_calls"]
    order = json.loads(call["function"]["arguments"])["order"]
    # The key names the job and not the call, whose id is new each time that the model is asked.
    key = f"refund-{order}"
    request = {"key": key, "title": f"Refund order {order}?", "tool": "refund", "arguments": {"order": order}}
    interrupt(request)
    result = gate(request, refund)
    reason = (result.request["answer"] or {}).get("reason") or ""
    content = result.value if result.ran else f"Not run: {result.why}. {reason}".strip()
    return {"messages": [{"role": "tool", "tool_call_id": call["id"], "content": content}]}


builder = StateGraph(State).add_node(model).add_node(tool).add_edge(START, "model").add_edge("tool", "model")
builder.add_conditional_edges("model", lambda state: "tool" if state["messages"][-1].get("tool_calls") else END)
graph = builder.compile(checkpointer=InMemorySaver())
THREAD = {"configurable": {"thread_id": "support"}}


def run(given) -> str:
    """Runs the graph to its end, and puts each interrupt to a person."""
    state = graph.invoke(given, THREAD)
    while pauses := state.get("__interrupt__"):
        state = graph.invoke(Command(resume={pause.id: ask(pause.value) for pause in pauses}), THREAD)
    return state["messages"][-1]["content"]


if __name__ == "__main__":
    print(run({"messages": [{"role": "user", "content": sys.argv[1]}]}))
