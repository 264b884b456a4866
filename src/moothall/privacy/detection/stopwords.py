"""List English words that are neither a name nor, where one is expected, a password."""

from moothall.privacy.detection.matching import word_set

FUNCTION_WORDS = word_set(
    """
    a about above after again all already also always am an and another any anything are as at
    be because been before being below between both but by can cannot could did do does done down
    during each either else ever every everything for from had has have he hello her here hers hi
    him his how however i if in instead into is isn it its just me might mine more most must my
    neither never no nor not nothing of off often ok okay on once only or other otherwise our ours
    out over please same shall she should since so some something still such than thank thanks
    that the their theirs them then there therefore these they this those though through to today
    tomorrow too under unless until up upon us very via was we were what whatever when where
    whether which while who whom whose why with within without would yes yesterday yet you your
    yours
    """
)

NOT_NAMES = FUNCTION_WORDS | word_set(
    """
    mr mrs ms miss mx dr prof sir madam herr herrn frau mme monsieur madame sra señor señora dear
    add answer ask book call cancel cc charge check contact describe draft email explain find
    forward give greet help hey inform introduce invite invoice let list mail meet message name
    notify pay phone ping refund regards remind reply ring say see send show sincerely summarise
    summarize tell text update welcome write
    """
)
"""Titles, and words that often begin a request. The model takes some for first names."""

NOT_PASSWORDS = word_set(
    """
    absent any bad blank bool boolean broken bytes case case-sensitive changed characters char
    common complex correct default different difficult due easy empty enough equal expired false
    field fine forgotten given good hard hash hidden identical important incorrect input insecure
    int invalid kept key known less long longer lost made mandatory necessary new nil none null
    number object old optional pass passphrase passwd password plain present private public pwd
    raw ready required reset right safe secret secretstr secure self sensitive sent set short
    shorter shown similar simple stolen str string strong stronger sufficient temporary text token
    true type undefined unique unknown unsafe unset user username valid value varchar visible weak
    weaker written wrong
    """
)
"""What is said of a password, or stands for one in code."""
