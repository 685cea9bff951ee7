"""Answers that `tutor verify` tries. Each is the solution with some of its text replaced."""

from tutor.course import right, wrong

ANSWERS = {
    "late-fee": [
        right({"> 3": ">= 4"}),
        right({'"charge" if loan.days_late > 3': '"charge" if loan.days_late not in range(4)'}),
        wrong("still free", {"> 3": ">= 3"}),
        wrong("'charge' should have come next", {"> 3": "> 4"}),
        wrong("Did you mean 'charge'", {'return "charge"': 'return "charges"'}),
    ]
}
