from bandit_lib.blocking import one_arm
from tests.book.rivals import rival


@rival("boat", "a rule that takes every offer", "threshold", runs=20)
def test_no_threshold(monkeypatch):
    monkeypatch.setattr(one_arm, "best_chances", lambda problem: 1.0 * (problem.means[0] > 0))


@rival("boat", "an owner who never tosses the coin", "chain", runs=20)
def test_chances_rounded_up(monkeypatch):
    class NeverTosses(one_arm.Accept):
        def start(self, problem):
            self.chances = 1.0 * (self.chances > 0)

    monkeypatch.setattr(one_arm, "Accept", NeverTosses)
