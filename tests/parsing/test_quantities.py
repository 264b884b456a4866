"""Which figures a source supports, and which result an answer comes to."""

from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from moothall.parsing.quantities import (
    Evidence,
    figures_in,
    find_quantities,
    find_result,
    find_result_value,
    vocabulary,
)
from moothall.parsing.quantities.conversions import convert

TRUE = [  # a claim, and its source
    # Rounding and hedges
    ("1.2 million", "1234567"),
    ("2%", "1.6%"),
    ("about 1,200 people", "1,234 people"),
    ("more than 3,000", "3,412 were sold"),
    ("nearly 500", "487"),
    ("in the 1990s", "in 1994"),
    # Signs
    ("fell by 3.2", "-3.21"),
    ("a loss of $3m", "Net: −$3,000,000"),
    ("a 3% drop", "change: -3%"),
    ("-3%", "Sales fell by 3%."),
    ("-1,234", "Net income (1,234)"),
    ("−5 °C", "minus five degrees Celsius"),
    ("气温是-5", "–5"),
    ("10", "5-10"),
    ("19", "COVID-19"),
    ("10%", "5%-10%"),
    ("3,000", "Population - 3,000"),
    ("3 dogs", "what he had—3 dogs"),
    ("January 31, 2020", "2020-01-31"),
    ("2020-01-31", "on 31 January 2020"),
    ("2020", "2019–20"),
    ("2019–20", "from 2019 to 2020"),
    ("3 pm", "at 15:00"),
    # Scales
    ("$3.5B", "$3,500,000,000"),
    ("$3.5bn", "3.5 billion dollars"),
    ("$5m", "$5 million"),
    ("12k", "12,000"),
    ("3.5 million euros", "Der Umsatz betrug 3,5 Mio. Euro."),
    ("2 trillion", "Die Schulden betragen 2 Billionen."),
    ("3.5 billion", "Son 3,5 mil millones de habitantes."),
    ("7 billion", "Выручка составила 7 млрд рублей."),
    ("12.5 lakh", "Rs 12,50,000"),
    ("20 million", "₹2 crore"),
    ("1200万元", "营收为12,000,000元。"),
    ("120 million", "人口は1億2000万人です"),
    ("123 million", "1억 2천3백만"),
    ("4.5 million", "Fees, in millions: 4.5"),
    ("$4.5 million", "Fees ($m)\n4.5"),
    ("45,000", "单位：万元 4.5"),
    ("4 million", "4 to 5 million"),
    # Units
    ("1,500 m", "1.5 km"),
    ("5 milligrams", "5mg"),
    ("0.5 g", "500 mg"),
    ("5 miles", "8 km"),
    ("212°F", "100 °C"),
    ("2 hours", "120 minutes"),
    ("$40", "40 dollars"),
    ("900 euros", "EUR900"),
    ("£5", "5 pounds"),
    ("5 mg per kg", "5 mg/kg"),
    ("5 mg/kg", "The dose per kilogram is 5 mg."),
    ("For each kg, give 5 mg.", "5 mg/kg"),
    ("5 mg/kg", "dose,5"),
    ("5 mg a day", "Take 5 mg daily."),
    ("5 mg", "5 mg a day"),
    ("$50,000 a year", "a salary of $50,000"),
    ("5 kg", "weight,5"),
    ("5 km", "距离5千米"),
    ("a 30-year loan", "30 years"),
    # Percentages
    ("12%", "0.1234"),
    ("0.5", "50%"),
    ("0.5%", "Rate (%): 0.5"),
    ("50%", "half of them"),
    ("50%", "百分之五十"),
    ("12 per cent", "12 %"),
    ("0.25 percentage points", "25 basis points"),
    # Grouping and digits
    ("It is 1,250 euros.", "Die Miete beträgt 1.250 Euro."),
    ("It is 1.250 euros.", "Die Miete beträgt 1.250 Euro."),
    ("€1,250", "1.250 €"),
    ("Soit 12 500 euros", "It is 12,500 euros."),
    ("1,234.5", "1.234,5"),
    ("1,250,000", "CHF 1’250’000"),
    ("3.5", "3,5 km"),
    ("1,250", "1 250 boats"),
    ("345", "name,12,345"),
    ("1,250.5", "١٬٢٥٠٫٥"),
    ("125", "१२५"),
    ("1200", "１，２００"),
    # Notation
    ("12,000", "1.2e+04"),
    ("1.2 million", "1.2×10^6"),
    ("0.0012", "1.2 × 10⁻³"),
    ("1,200,000", r"$1.2 \times 10^{6}$"),
    ("0.75", r"\frac{3}{4}"),
    ("2.5", "2½"),
    ("1/3", "33%"),
    ("24/7", "24 hours, 7 days"),
    # Words
    ("25", "twenty-five"),
    ("three hundred and five", "305"),
    ("2.5 million", "two and a half million"),
    ("2,300,000", "two million three hundred thousand"),
    ("500,000", "half a million"),
    ("24", "two dozen"),
    ("3rd", "the third"),
    ("a 3-year plan", "a three-year plan"),
    ("350", "Es kamen dreihundertfünfzig Leute."),
    ("90", "Il y avait quatre-vingt-dix personnes."),
    ("35,000", "共有三万五千人"),
    ("one of the two sisters", "Ann and Bea"),
]
FALSE = [
    ("12", "120"),
    ("1.3 million", "1234567"),
    ("1 million", "500,000"),
    ("3.20", "3.21"),
    ("2021", "2020"),
    ("1,200", "1,234"),
    ("more than 3,000", "2,990"),
    ("64", "dtype: float64"),
    ("4", "dtype: float64"),
    ("-3", "3"),
    ("It is 3 °C", "It is -3 °C"),
    ("rose by 3%", "-3%"),
    ("fell to 3", "-3"),
    ("-3%", "Sales rose by 3%."),
    ("-10", "5-10"),
    ("答案是5", "答案是-5"),
    ("$3.5B", "$3.5 million"),
    ("3.5", "3.5 million"),
    ("3.5 million", "3.5"),
    ("$5", "$5m"),
    ("Es waren 3,5 Milliarden", "Es waren 3,5 Millionen."),
    ("3.5亿元", "营收为3.5万元。"),
    ("2 lakh", "2 crore"),
    ("900 million", "900 euros and 2 million"),
    ("900 million", "900 euros reach millions of people"),
    ("人口は9999万人", "人口は1400万人"),
    ("5 g", "5 mg"),
    ("5 g", "5 mg, in 5 tablets"),
    ("5 MW", "5 mW"),
    ("5 miles", "5 km"),
    ("5 mg/l", "5 mg/kg"),
    ("200 mg/kg", "200 mg"),
    ("200 mg per kilogram", "Adults take 200 mg, and children 5 mg/kg."),
    ("0.2 g/kg", "200 mg"),
    ("200 mg", "200 mg/kg"),
    ("200 mg an hour", "Take 200 mg daily."),
    ("$5 per kg", "$5"),
    ("5 mg per hour", "5 mg a day"),
    ("5 Gbps", "5 Mbps"),
    ("5 mg", "5 IU"),
    ("0.5%", "The share is 0.5."),
    ("5 B", "5"),
    ("5 weeks", "5 days"),
    ("1 year", "9 months"),
    ("€40", "$40"),
    ("40 euros", "US$40"),
    ("5 grams", "Die Dosis beträgt 5 Milligramm."),
    ("50%", "0.5%"),
    ("0.5%", "50%"),
    ("5%", "5 percentage points"),
    ("It is 1,250 mg.", "The dose is 1.250 mg."),
    ("It is 1.25 euros.", "Die Miete beträgt 1.250 Euro."),
    ("500 euros", "12 500 euros"),
    ("250", "It has 1,250 moorings."),
    ("1.2", "1.2×10^6"),
    ("five hundred", "50"),
    ("five grams", "5 mg"),
    ("three cranes", "five cranes"),
    ("two billion", "two million"),
    ("三百人", "五百人"),
]


def holds(claim, source):
    figures = figures_in(claim)
    assert figures
    return all(map(Evidence([source]).bears_out, figures))


@pytest.mark.parametrize(("claim", "source"), TRUE)
def test_the_same_amount_may_be_written_another_way(claim, source):
    assert holds(claim, source)


@pytest.mark.parametrize(("claim", "source"), FALSE)
def test_another_amount_is_not_borne_out(claim, source):
    assert not holds(claim, source)


@pytest.mark.parametrize(
    ("answer", "result"),
    [
        ("答案是-5", "-5"),
        ("It is –3.", "-3"),
        ("It is negative 3", "-3"),
        ("x = -$3", "-3"),
        ("The balance is ($1,200).", "-1200"),
        ("She pays the rest ($12).", "12"),
        (r"\boxed{-\dfrac{1}{2}} in 3 steps", "-0.5"),
        (r"So $x = 1.5 \times 10^{3}$.", "1500"),
        ("It is 1.250", "1.25"),
        ("Die Antwort ist 1.250", "1250"),
        ("It is eighteen.", "18"),
        ("She sells 18 eggs in one day.", "18"),
        ("The answer is 17, since 3 × 6 = 18.", "17"),
        ("The answer is 3 × 6 = 18.", "18"),
        ("Answer: 18. Wait, it is 17.", "17"),
        ("It is 17, not 18.", "17"),
        ("It grows from 12 to 18.", "18"),
        ("In 2020, 18 people came.", "18"),
        ("It takes 2 hours, or 120 minutes.", "120"),
        ("5²", "25"),
        ("It isn't 18.", None),
        ("It is more than 18.", None),
        ("17 or 18", None),
        ("The answer is 17, or maybe 18.", None),
        (r"\boxed{17} or \boxed{18}", None),
        ("16, 17, 18", None),
        ("between 17 and 18", None),
        ("17-18", None),
        ("20 - 18", None),
        (r"\sqrt{18}", None),
        ("18π", None),
        ("between 17 and 18 apples", None),
        ("The answer is at least 18", None),
        ("The answer is 2x + 18", None),
        ("The answer is half of 18", None),
        ("18 and a half", None),
        ("x ≤ 18", None),
        ("I don't think it is 18.", None),
        ("I cannot solve problem 18.", None),
        ("She needs at least 18 buses.", "18"),
        ("She makes **$18** a day from 9 eggs.", "18"),
        ("She has **9** eggs, so she makes $18.", "18"),
        ("The total is 20 (18 + 2).", "20"),
        ("**Final Answer**\n\n18\n\nThis took 3 steps.", "18"),
        ("Not 17, though some say 42", None),
        ("Some people think the answer is 42.", None),
        ("It is 17, but the book's is 42.", None),
        ("It could be 17. Or 42.", None),
        ("It is 17. It is 42.", None),
        ("17? 42?", None),
        ("- 17 eggs\n- 42 eggs", None),
        ("1. 17\n2. 42", None),
        ("Option A: 17\nOption B: 42", None),
        ("x = 17\nx = 42", None),
        ("She makes $17 after selling 42 eggs.", None),
        ("The answer is 17 eggs in 42 boxes.", None),
        ("Maybe 42.", "42"),
        ("3 * 2 = 6\n6 * 7 = 42", "42"),
        ("After 3 days, she has 42 eggs.", "42"),
        ("She had 44 but ate 2, so 42 remain.", "42"),
    ],
)
def test_an_answer_comes_to_one_result_or_none(answer, result):
    assert find_result_value(answer) == (result and Decimal(result))


@pytest.mark.parametrize("answer", ["She sells 9 eggs for $18.", "She gets $18 for 9 eggs."])
def test_a_figure_of_the_question_is_no_rival_to_the_result(answer):
    assert find_result_value(answer, "What do 9 eggs bring, at $2 each?") == 18


def test_every_unit_converts_or_declines_to():
    names = {name for names in vocabulary.units()._meanings.values() for name in names}
    lengths = {name for name in names if convert(Decimal(1), name, "meter") is not None}
    assert {"mile", "kilometer"} <= lengths < names - {"gram"}


PIECES = [*"0019.,-−/^%$ e()万千½²\n", " million", " km", "°F", " five", "10^", r"\frac", "999"]


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_any_text_bears_out_its_own_quantities(text):
    find_result(text)
    evidence = Evidence([text])
    assert all(quantity in evidence for quantity in find_quantities(text))
