from hakari.questions.characters import name_key, normal, search_fold, sort_key


def test_ordinary_text_is_normalised_whatever_its_length():
    assert normal("NFKC", "e\u0301ｶﾞ" * 1000) == "éガ" * 1000


def test_an_endless_run_of_marks_is_broken_up():
    runs = normal("NFC", "\u0301\u0323" * 100_000).split("\u034f")
    assert max(map(len, runs)) == 500


def test_a_search_ignores_case_accents_and_width():
    assert search_fold(" Zoë  ŁUKASZ Sørensen O’Neil ＡＢ ﾔﾏﾀﾞ") == search_fold(
        "zoe lukasz sorensen o'neil ab やまだ"
    )
    assert search_fold("かき") != search_fold("かぎ")


def test_texts_sort_as_in_a_register():
    ordered = ["1", "2", "10", "adam", "Élodie", "Emma", "q2", "Q10", "Zoë"]
    assert sorted(set(ordered), key=sort_key) == ordered


def test_spellings_of_one_name_share_a_key_and_other_names_do_not():
    people = [
        ("Ann Lee", "ann lee", "ＡＮＮ　ＬＥＥ", "Ann-Lee", "Ann\u200b Lee."),
        ("ジョン・スミス", "ｼﾞｮﾝ ｽﾐｽ", "じょんすみす"),
        ("ション・スミス",),
        ("1-12",),
        ("11-2",),
        ("...",),
        ("-",),
    ]
    keys = [{name_key(name) for name in spellings} for spellings in people]
    assert all(len(one) == 1 for one in keys) and len(set.union(*keys)) == len(people)
