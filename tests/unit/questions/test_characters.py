from app.questions.characters import normal


def test_ordinary_text_is_normalised_whatever_its_length():
    assert normal("NFKC", "e\u0301ｶﾞ" * 1000) == "éガ" * 1000


def test_an_endless_run_of_marks_is_broken_up():
    runs = normal("NFC", "\u0301\u0323" * 100_000).split("\u034f")
    assert max(map(len, runs)) == 500
