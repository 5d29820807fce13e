import pytest

from hakari.errors import InvalidError
from hakari.formats.text import decode


@pytest.mark.parametrize(
    ("text", "encoding", "name"),
    [
        ("ığüşİ, العربية, 汉字, 😀", "utf-8", "UTF-8"),
        ("ığüşİ, العربية, 汉字, 😀", "utf-8-sig", "UTF-8"),
        ("ığüşİ, العربية, 汉字, 😀", "utf-16", "UTF-16"),
        ("a,b\n○,×\n", "utf-8", "UTF-8"),
        ("x²,±,÷,°", "utf-8", "UTF-8"),
        ("Quelle est la moitié de 6 € ?", "cp1252", "Windows-1252"),
        ("問題,正解\n次の式を解きなさい。,①", "cp932", "Shift_JIS"),
        ("question,answer\n가장 큰 행성은?,목성", "cp949", "EUC-KR"),
        ("name,id\n山田 太郎,1\n佐藤 花子,2\n鈴木 一郎,3\n", "cp932", "Shift_JIS"),
    ],
)
def test_text_comes_back_with_its_encoding_named(text, encoding, name):
    assert decode(text.encode(encoding)) == (text, name)
    assert decode(text.encode(encoding), name).text == text


def test_the_option_names_another_encoding():
    assert decode("ığüş".encode("cp1254"), "cp1254").text == "ığüş"


@pytest.mark.parametrize(
    ("data", "encoding"),
    [(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", None), (b"caf\xe9", "utf-8"), (b"abc", "no-such")],
)
def test_what_is_not_text_is_refused(data, encoding):
    with pytest.raises(InvalidError, match="encoding"):
        decode(data, encoding)
