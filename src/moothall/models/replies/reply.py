"""What a call gave, and whether it can be used."""

from dataclasses import dataclass

from pydantic_ai import messages as ai

from moothall.errors import ModelError, MoothallError
from moothall.models.providers import ReplyWithheld
from moothall.models.replies.finish_reasons import is_normal_finish
from moothall.models.spec import Medium
from moothall.protocol.work.spending import Usage


@dataclass(frozen=True)
class Reply:
    text: str
    usage: Usage
    problem: MoothallError | None = None
    """Why the text cannot be used. The call has been paid for all the same."""
    whole: str | None = None
    """If tools were offered: the reply with its calls, as `calls.read` takes it."""
    calls_tools: bool = False
    is_external_fault: bool = False
    """Its problem lies with the provider, the network or the budget, and not in what the model
    wrote."""
    prompt_may_be_cut: bool = False
    """The server counted so few tokens of the prompt that it may have cut it."""
    without: frozenset[Medium] = frozenset()
    """The kinds of file that the server refused, and that were left out or sent as text."""


def find_refusal(response: ai.ModelResponse, model: str) -> ReplyWithheld | None:
    """The model's own words are left out, since no check has seen them."""
    details = response.provider_details or {}
    reason = _given_reason(response)
    if reason == "refusal" or details.get("refusal"):
        return ReplyWithheld.by_model(model)
    if response.finish_reason == "content_filter":
        return ReplyWithheld.by_filter(model, str(details.get("block_reason") or reason))
    return None


def find_interruption(response: ai.ModelResponse, model: str) -> ModelError | None:
    if _came_to_its_end(response):
        return None
    reason = _given_reason(response)
    said = f" Its server gave the reason '{reason:.50}'." if reason else ""
    return ModelError(f"The reply of {model} broke off before its end.{said}")


def find_flaw(response: ai.ModelResponse, answer: str, model: str) -> ModelError | None:
    """Of a reply that did not break off."""
    if response.finish_reason == "length":
        return ModelError(
            f"The reply of {model} was cut off at its output limit. Ask for less, or raise "
            "`max_tokens` in its settings."
        )
    if answer.strip() or response.tool_calls:
        return None
    has_reasoned = response.thinking or (response.text or "").strip()
    what = "held reasoning and no answer" if has_reasoned else "was empty"
    return ModelError(f"The reply of {model} {what}.")


def _given_reason(response: ai.ModelResponse) -> str:
    """Why the reply ended, in the server's own word."""
    return str((response.provider_details or {}).get("finish_reason") or "")


def _came_to_its_end(response: ai.ModelResponse) -> bool:
    if response.finish_reason in ("error", "length"):
        return response.finish_reason == "length"
    if reason := _given_reason(response):
        return is_normal_finish(reason)
    if response.finish_reason is None and response.provider_url:
        return False  # its wire format always gives a reason
    # Some servers of the chat format never give one, but they count the output only at its end.
    return bool(response.usage.output_tokens)
