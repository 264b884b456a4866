"""What the asker is shown for approval."""

from support.teams import saying

from moothall import Artifact, Completion, Team, checks


def test_whoever_approves_is_shown_the_data_and_a_picture_is_listed_as_unseen():
    draft = Completion("Pay 5.", {"pay": 5000}, (Artifact.of("bill.png", b"\x89PNG\0"),))
    asked = []

    def approve(question):
        asked.append(question.text)
        return "yes"

    team = Team("t", [saying(draft)], checks=[checks.Approval()])
    assert team.run_sync("Pay", on_question=approve).unseen == ["approval: bill.png"]
    assert '{"pay": 5000}' in asked[0]
