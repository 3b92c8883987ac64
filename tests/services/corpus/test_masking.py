from collections import Counter

import pytest

from spotcrawl.services.corpus.export.masking import masked


@pytest.mark.parametrize(
    ("text", "clean"),
    [
        ("Write to ann.o'lee+mill@mail.example.co.uk.", "Write to [EMAIL]."),
        ("[Ann](mailto:ann%40example.org)", "[Ann](mailto:[EMAIL])"),
        ("jürgen@müller.de, ann [at] corp.internal", "[EMAIL], [EMAIL]"),
        ("请联系ann@example.cn谢谢", "请联系[EMAIL]谢谢"),
        ("From 8.8.8.8, and http://93.184.216.34:80/a.", "From [IP], and http://[IP]:80/a."),
        ("93.184.216.34 Denied\n93.184.216.1-93.184.216.9", "[IP] Denied\n[IP]-[IP]"),
        ("At [2606:4700::1111]:53 or 2606:4700:10::6816:1: gone", "At [[IP]]:53 or [IP]: gone"),
        ("tcp/45.33.32.156, by rule 45.33.32.156", "tcp/[IP], by rule [IP]"),
        ("ann@example.com(javascript:go())", "[EMAIL] (javascript:go())"),
        ("- 8.8.8.8:53", "- [IP] :53"),
    ],
)
def test_addresses_are_masked(text, clean):
    counts = Counter()
    assert masked(text, counts) == clean
    assert counts.total() == clean.count("[EMAIL]") + clean.count("[IP]")


@pytest.mark.parametrize(
    "text",
    [
        "127.0.0.1, 10.0.0.1, 192.168.1.1, 255.255.255.0, 224.0.0.1, ::1 and 2001:db8::1",
        "Version 4.2.1.7, v1.2.3.4, mill==1.2.3.4, Chrome/120.0.0.0 and mill-1.2.3.4.tar.gz",
        "## 3.1.2.4 Tide mills\n\nSee section 3.1.2.4 and 1.3.6.1.4.1, or 300.1.2.3.",
        "logo@2x.png, mill@1.2.3, W@x.T, @ann and git@example.com:a/b.git",
        "2024:10:05 at 20:15:00, and a[2000::2]",
    ],
)
def test_what_only_looks_like_one_stays(text):
    assert masked(text, Counter()) == text
