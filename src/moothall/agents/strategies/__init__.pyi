from .compute import Compute as Compute
from .plan import Plan as Plan
from .react import React as React
from .repair.strategy import Repair as Repair
from .simple import ChainOfThought as ChainOfThought
from .simple import Direct as Direct
from .simple import Reflexion as Reflexion
from .tree_of_thoughts import TreeOfThoughts as TreeOfThoughts
