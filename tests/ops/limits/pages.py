"""Cases for the rows "URL", "Link" and "Page", and for office files."""

import io
import zipfile
import zlib

import odfdo
import pptx

from spotcrawl.services.rules.content.media import DOCX, EPUB, ODT, PPTX
from tests.ops.limits.cases import KIB, MIB, UNFETCHED, Expected, last_words, noise, prose
from tests.services.extract.pdfs import line, pdf
from tests.support.web import Answer, article, word_for

PDF = {"Content-Type": "application/pdf"}
WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"


def _linked(site, path):
    site.page("/", [path])
    site.page(path)
    return Expected([site.url(path)])


def url_length(site):
    return _linked(site, "/".ljust(2048 - len(site.origin), "x"))


def path_segments(site):
    return _linked(site, "".join(f"/s{n}" for n in range(24)))


def query_parameters(site):
    return _linked(site, "/page?" + "&".join(f"p{n}=1" for n in range(24)))


def repeated_segments(site):
    paths = ["/a/b/a/", "/a/b/a/a", "/1/1/1/1/1"]
    site.page("/", paths)
    for path in paths:
        site.page(path)
    return Expected([site.url(path) for path in paths])


def links_of_a_page(site):
    site.page("/", [*(f"{UNFETCHED}{n}" for n in range(9_999)), "/last"])
    site.page("/last")
    return Expected([site.url(), site.url("/last")])


def tags_of_a_scan(site):
    metas = '<meta name="a" content="b">' * 49_999
    site.page("/", ["/reserved"], head=metas)
    site.page("/reserved", head=f'{metas}<meta name="robots" content="noai">')
    return Expected([site.url()], opted_out=[site.url("/reserved")])


def attributes_of_a_tag(site):
    """Within quotes, a < or > does not end the tag."""

    def tag(name, last):
        padding = ("<a> b " * MIB)[: MIB - len(f' title="" {last}')]
        return f'<{name} title="{padding}" {last}>'

    site.page("/", head=tag("link", 'rel="next" href="/reserved"'))
    site.page("/reserved", head=tag("meta", 'name="robots" content="noai"'))
    return Expected([site.url()], opted_out=[site.url("/reserved")])


def nesting(site):
    text = prose(site.url(), 2000, "</p><p>")
    nested = b"<div>" * 4990 + b"<p>%b</p><a href=/deep>next</a>" % text + b"</div>" * 4990
    site.routes["/"] = Answer(b"<!doctype html><title>Mills</title>" + nested)
    site.page("/deep")
    return Expected([site.url(), site.url("/deep")])


def charset_search(site):
    """Detection would take this byte for the ¤ of windows-1252."""
    meta = b'--><meta charset="iso-8859-15">'
    start = b"<!doctype html><!--".ljust(64 * KIB - len(meta)) + meta
    body = start + article(site.url()).body.replace(b"this day", b"this day at 5 \xa4")
    site.routes["/"] = Answer(body, headers={"Content-Type": "text/html"})
    return Expected(phrases={site.url(): "at 5 €"})


def pdf_metadata(site):
    """Of 60 streams, the 20th reserves one file, and the 20th from the end another."""
    start = b'<x xmlns:tdm="http://www.w3.org/ns/tdmrep/">'
    end = b"<tdm:reservation>1</tdm:reservation></x>"
    reservation = start.ljust(MIB - len(end)) + end
    files = {
        "/": (0, start),
        "/first": (19, reservation),
        "/last": (40, zlib.compress(reservation)),
    }
    for path, (place, xmp) in files.items():
        streams = [xmp if n == place else b"<x/>" for n in range(60)]
        form = (
            b"%d 0 obj\n<</Type/Metadata/Subtype/XML/Length %d>>\nstream\n%b\nendstream\nendobj\n"
        )
        objects = b"".join(form % (100 + n, len(each), each) for n, each in enumerate(streams))
        body = pdf(line(f"The register lists this mill as {word_for(site.url(path))}.", 700))
        site.routes[path] = Answer(body.replace(b"trailer", objects + b"trailer"), headers=PDF)
    site.page("/files", list(files))
    reserved = [site.url("/first"), site.url("/last")]
    return Expected([site.url()], opted_out=reserved, seed=site.url("/files"))


def _office(site, media_type, members, main, before):
    """Unpacks to 50 MiB, nearly all in the part with the text, in elements that cost little CPU."""
    missing = 50 * MIB - sum(map(len, members.values()))
    start, found, end = members[main].partition(before)
    pad = b'<pad a="%b"/>' % noise(KIB).ljust(64 * KIB)  # odfdo refuses what packs too well
    members[main] = start + (pad * (missing // len(pad))).ljust(missing) + found + end
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in members.items():
            archive.writestr(name, content, zipfile.ZIP_STORED if name == "mimetype" else None)
    site.routes["/file"] = Answer(file.getvalue(), headers={"Content-Type": media_type})
    url = site.url("/file")
    return Expected([url], seed=url)


def _members_of(document):
    file = io.BytesIO()
    document.save(file)
    with zipfile.ZipFile(file) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def docx_unpacked(site):
    paragraph = f"<w:p><w:r><w:t>{last_words(site.url('/file'))}</w:t></w:r></w:p>"
    xml = f'<w:document xmlns:w="{WORD}"><w:body>{paragraph}</w:body></w:document>'
    return _office(site, DOCX, {"word/document.xml": xml.encode()}, "word/document.xml", b"<w:p>")


def odt_unpacked(site):
    document = odfdo.Document("text")
    document.body.append(odfdo.Paragraph(last_words(site.url("/file"))))
    return _office(site, ODT, _members_of(document), "content.xml", b"<office:body>")


def epub_unpacked(site):
    package = (
        '<package><item id="a" href="a.xhtml" media-type="html"/><itemref idref="a"/></package>'
    )
    members = {
        "mimetype": EPUB.encode(),
        "META-INF/container.xml": b'<container><rootfile full-path="book.opf"/></container>',
        "book.opf": package.encode(),
        "a.xhtml": f"<html><body><p>{last_words(site.url('/file'))}</p></body></html>".encode(),
    }
    return _office(site, EPUB, members, "a.xhtml", b"<p>")


def pptx_unpacked(site):
    slides = pptx.Presentation()
    slide = slides.slides.add_slide(slides.slide_layouts[0])
    slide.shapes.title.text = last_words(site.url("/file"))
    return _office(site, PPTX, _members_of(slides), "ppt/slides/slide1.xml", b"<p:cSld>")


def host_length_and_labels(site):
    """A link to a host of 253 characters in 8 labels."""
    name = ".".join([*(letter * 35 for letter in "abcde"), site.name])
    far = site.web.site(f"{'f' * (252 - len(name))}.{name}")
    far.page("/")
    site.page("/", [far.url()])
    return Expected([far.url()])


CASES = [
    host_length_and_labels,
    url_length,
    path_segments,
    query_parameters,
    repeated_segments,
    links_of_a_page,
    tags_of_a_scan,
    attributes_of_a_tag,
    nesting,
    charset_search,
    pdf_metadata,
    docx_unpacked,
    odt_unpacked,
    epub_unpacked,
    pptx_unpacked,
]
