"""What the hub sends about a study: its summary, one item for a rater, and its findings."""

from moothall.protocol.log.studies import Agreement as Agreement
from moothall.protocol.log.studies import Exhibit as Exhibit
from moothall.protocol.log.studies import Findings as Findings
from moothall.protocol.log.studies import Labeller as Labeller
from moothall.protocol.log.studies import Standing as Standing
from moothall.protocol.log.studies import StudySummary as StudySummary
