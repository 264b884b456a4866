"""Define a model's reply, and find the reasons why one cannot be used."""

from dataclasses import dataclass

from pydantic_ai import messages as ai

from moothall.errors import FlawedReply, ModelError, MoothallError
from moothall.models.prompt import FittedPrompt
from moothall.models.providers import ReplyWithheld
from moothall.models.replies.finish_reasons import is_normal_finish
from moothall.models.spec import Medium
from moothall.protocol.work.spending import Usage


@dataclass(frozen=True)
class Reply:
    """The outcome of a model call that has been paid for."""

    text: str
    usage: Usage
    fitted: FittedPrompt
    """The prompt as the model was sent it, with what that left out."""
    problem: MoothallError | None = None
    """Why the text cannot be used, if it cannot."""
    whole: str | None = None
    """If tools were offered, the reply with its calls, as `tool_calls.load_reply` takes it."""
    calls_tools: bool = False
    is_external_fault: bool = False
    """Whether the problem lies with the provider, the network or the budget, and not the text."""
    prompt_may_be_cut: bool = False
    """Whether the server counted so few tokens of the prompt that it may have cut it."""
    without: frozenset[Medium] = frozenset()
    """The kinds of file that the server refused, and that were left out or sent as text."""


def find_refusal(response: ai.ModelResponse, model: str) -> ReplyWithheld | None:
    """Return an error if the model or a filter refused. It never quotes the unchecked text."""
    details = response.provider_details or {}
    reason = _server_reason(response)
    if reason == "refusal" or details.get("refusal"):
        return ReplyWithheld.by_model(model)
    if response.finish_reason == "content_filter":
        return ReplyWithheld.by_filter(model, str(details.get("block_reason") or reason))
    return None


def find_interruption(response: ai.ModelResponse, model: str) -> ModelError | None:
    """Return an error if the reply broke off before its end."""
    if _is_finished(response):
        return None
    reason = _server_reason(response)
    said = f" Its server gave the reason '{reason:.50}'." if reason else ""
    return ModelError(f"The reply of {model} broke off before its end.{said}")


def find_flaw(
    response: ai.ModelResponse, answer: str, model: str, *, ran_away: bool
) -> FlawedReply | None:
    """Return an error if a reply ran away, hit its output limit, or holds no answer."""
    if ran_away:
        return FlawedReply(f"The reply of {model} kept repeating itself, and was stopped.")
    if response.finish_reason == "length":
        return FlawedReply(
            f"The reply of {model} was cut off at its output limit. Ask for less, or raise "
            "`max_tokens` in its settings."
        )
    if answer.strip() or response.tool_calls:
        return None
    has_reasoned = response.thinking or (response.text or "").strip()
    what = "held reasoning and no answer" if has_reasoned else "was empty"
    return FlawedReply(f"The reply of {model} {what}.")


def _server_reason(response: ai.ModelResponse) -> str:
    """Return why the reply ended, in the server's own word."""
    return str((response.provider_details or {}).get("finish_reason") or "")


def _is_finished(response: ai.ModelResponse) -> bool:
    if response.finish_reason == "error":
        return False
    if response.finish_reason == "length":
        return True
    if reason := _server_reason(response):
        return is_normal_finish(reason)
    if response.finish_reason is None and response.provider_url:
        return False  # its wire format always gives a reason
    # Some servers of the chat format never give one, but they count the output only at its end.
    return bool(response.usage.output_tokens)
