"""Follow the questions that go round a room: which have been put, and who has tried them."""

from moothall.agents.members import other_listeners, said_so_far
from moothall.agents.quotes import without_quotes
from moothall.formats.text import shorten
from moothall.protocol.work.content import Message
from moothall.runtime.work import Work

_MAX_CHARACTERS = 400


def request_of(work: Work) -> str:
    """Return the question that the work is to answer."""
    return _shortened(work.goal if work.kind == "turn" else work.prompt)


def questions_so_far(work: Work) -> list[str]:
    """Return the request, and each other thing that members have said of it."""
    texts = [request_of(work), *map(_own_words, _talk(work))]
    return list(dict.fromkeys(filter(None, texts)))


def untried_questions(work: Work) -> list[str]:
    """Return what this member is to search for: the last question, and at first the request."""
    first, *later = questions_so_far(work)
    has_spoken = any(message.speaker == work.context.brief.member for message in _talk(work))
    return later[-1:] if has_spoken and later else [first, *later[-1:]]


def yet_to_try(work: Work, question: str) -> list[str]:
    """Return the listeners who have not spoken since the question was first put."""
    floor = work.context.brief.floor
    if not (floor and "say" in work.moves):
        return []
    talk = _talk(work)
    if question != request_of(work):
        texts = [_own_words(message) for message in talk]
        talk = talk[texts.index(question) :] if question in texts else []
    heard = {message.speaker for message in talk}
    return [each.handle for each in other_listeners(work, floor) if each.handle not in heard]


def _talk(work: Work) -> list[Message]:
    return said_so_far(work) if work.kind == "turn" else []


def _own_words(message: Message) -> str:
    return _shortened(without_quotes(message.text))


def _shortened(text: str) -> str:
    return shorten(text.strip(), _MAX_CHARACTERS)
