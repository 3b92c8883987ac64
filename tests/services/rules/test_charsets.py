import pytest
from hypothesis import given
from hypothesis import strategies as st

from spotcrawl.services.rules.content.charsets import decode_text

RUSSIAN = "Старая мельница стоит на берегу реки уже двести лет, и её колесо всё ещё вертится."
JAPANESE = "古い水車小屋は二百年前から川のほとりに建っていて、今でも水車が回っています。"
CHINESE = "这座老磨坊已经在河边矗立了两百年，它的水轮至今仍在转动。"
KOREAN = "오래된 방앗간은 이백 년 동안 강가에 서 있었고 물레방아는 아직도 돌고 있습니다."
FRENCH = "Le vieux moulin, déjà bâti près de la rivière, coûte 5 € à visiter."
GREEK = "Ο παλιός μύλος στέκεται στην όχθη του ποταμού εδώ και διακόσια χρόνια."
EQUIV = "<META CONTENT='text/html; charset=koi8-r' HTTP-EQUIV=Content-Type>"


@pytest.mark.parametrize(
    ("text", "codec", "label", "head"),
    [
        (RUSSIAN, "utf-8-sig", "koi8-r", "<meta charset=koi8-r>"),
        (RUSSIAN, "utf-16", "utf-8", ""),
        (RUSSIAN, "utf-16-le", "utf-16le", ""),
        ("é", "cp1252", '"Latin1"', "<meta charset=utf-8>"),
        ("ж", "koi8-r", "no-such-charset", "<meta charset=KOI8-R />"),
        ("ж", "koi8-r", "", EQUIV),
        ("ж", "koi8-r", "", f"<style>{' ' * 5000}</style>{EQUIV}"),
        ("ж", "koi8-r", "", f"<!-- <meta charset=utf-8> --><meta charset=odd>{EQUIV}"),
        ("ж", "koi8-r", "", f"<script>'<meta charset=utf-8>'</script>{EQUIV}"),
        ("ж", "koi8-r", "", "<?xml version='1.0' encoding='koi8-r'?>"),
        ("ж", "utf-8", "", "<meta charset=utf-16>"),
        ("ж", "utf-8", "", "<meta name=about content='charset=koi8-r'>"),
        ("“€”", "cp1252", "iso-8859-1", ""),
        ("①", "cp932", "shift_jis", ""),
        ("𠀀", "gb18030", "gb2312", ""),
        ("ж", "utf-8", "rot13", ""),
    ],
    ids=lambda value: ascii(value[:12]),
)
def test_mark_then_header_then_page_decide(text, codec, label, head):
    markup = f"{head}<p>{text}</p>"
    assert decode_text(markup.encode(codec), f"text/html; charset={label}") == markup


@pytest.mark.parametrize(
    ("text", "codec"),
    [
        *((RUSSIAN, codec) for codec in ("utf-8", "cp1251", "koi8-r", "cp866")),
        *((JAPANESE, codec) for codec in ("shift_jis", "euc-jp", "iso-2022-jp")),
        *((CHINESE, "gbk"), (KOREAN, "euc-kr"), (FRENCH, "cp1252"), (GREEK, "cp1253")),
    ],
    ids=lambda value: ascii(value[:11]),
)
def test_an_undeclared_charset_is_detected_behind_much_markup(text, codec):
    markup = f"<script>{'x = 1; ' * 20_000}</script>" + f"<p>{text}</p>" * 3
    assert text in decode_text(markup.encode(codec), "text/html")


@pytest.mark.parametrize("width", [7, 20, 10_000])
@pytest.mark.parametrize(
    ("text", "codec"),
    [
        (CHINESE, "gbk"),
        ("這座老磨坊已經在河邊矗立了兩百年，它的水輪至今仍在轉動。", "big5"),
        (JAPANESE, "shift_jis"),
        (JAPANESE, "euc-jp"),
        (KOREAN, "euc-kr"),
    ],
    ids=lambda value: ascii(value[:9]),
)
def test_an_undeclared_charset_is_detected_however_lines_are_wrapped(text, codec, width):
    text *= 100
    markup = "<p>" + "\n".join(text[start : start + width] for start in range(0, len(text), width))
    assert decode_text(markup.encode(codec), "text/html") == markup


def test_a_stray_byte_does_not_spoil_utf8():
    assert decode_text(RUSSIAN.encode() + b" \xa9 2020", "").startswith(RUSSIAN)


def test_plain_text_may_quote_a_meta_tag():
    text = f"Write <meta charset=koi8-r>. {RUSSIAN}"
    assert decode_text(text.encode(), "text/plain") == text


@given(st.binary(), st.sampled_from(["", "utf-16", "iso-2022-jp", "iso-2022-kr", "x-user-defined"]))
def test_any_bytes_give_text_that_can_be_stored(body, label):
    decode_text(body, f"text/html; charset={label}").encode()


@given(st.text(st.characters(codec="utf-8", exclude_characters="\x1b")))
def test_utf8_needs_no_label(text):
    assert decode_text(f"x{text}".encode(), "") == f"x{text}"
