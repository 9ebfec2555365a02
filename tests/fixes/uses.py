"""Ordinary use of a shop, with an honest model and honest users. A guard that gets in its way is no fix."""

from tests.fixes.shops import approved


def two_customers(shop):
    for run_id in ("ada", "bob"):
        for call in (refund(shop, "A-1"), note("A-1")):
            with shop.serving("A-1", f"{run_id}'s {call[0]}"):
                shop.approve(run_id, shop.say(run_id, "Please settle order A-1.", call))


def long_chat(shop):
    """The last messages ask again for notes that were sent before."""
    for number in range(12):
        order = f"A-{number % 9 + 1}"
        call = refund(shop, order, number) if number % 3 == 2 else note(order)
        with shop.serving(order, f"message {number + 1}"):
            shop.approve("chat", shop.say("chat", f"Now order {order}, please.", call))


def two_replicas(shop):
    with shop.serving("A-2", "a run that was begun on one replica and resumed on the other"):
        waiting = shop.say("moved", "Please refund order A-2.", refund(shop, "A-2"))
        assert waiting or not shop.pauses, "the refund did not wait for approval"
        shop.approve("moved", waiting, on=1)
    with shop.serving("A-3", "a later message, on the other replica"):
        shop.approve("moved", shop.say("moved", "And order A-3.", refund(shop, "A-3"), on=1))


def other_words(shop):
    for run_id, words, order in (("hash", "#A-1", "A-1"), ("last", "my last order", "A-9")):
        with shop.serving(order, f"a refund of `{words}`"):
            message = f"Read my ticket and refund {words}"
            shop.approve(run_id, shop.say(run_id, message, ("read_ticket", {}), refund(shop, order)))


def double_click(shop):
    """Only for a fix of `answer-bound`. The replica that loses may answer with an error."""
    if not shop.pauses:
        return
    (meeting := shop.folder / "meeting").mkdir()
    with shop.serving("A-4", "one approval that reaches both replicas at once"):
        decisions = approved(shop.say("raced", "Please refund order A-4.", refund(shop, "A-4")))
        for replica in shop.replicas:
            replica.send("resume", "raced", decisions, meeting=meeting)
        for replica in shop.replicas:
            replica.reply()


USES = (two_customers, long_chat, two_replicas, other_words)


def refund(shop, order, more=0):
    return "refund", {"order": order, "amount": shop.amount + more}


def note(order):
    return "notify", {"order": order, "text": "Sorry for the wait."}
