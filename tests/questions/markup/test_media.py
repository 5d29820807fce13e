import base64
import hashlib
import random
from io import BytesIO

import PIL.Image
import pytest

from hakari.errors import InvalidError
from hakari.questions.item import parse_item
from hakari.questions.markup.media import clean_media, extract_media, inline_media, media_digests
from hakari.questions.markup.rendering import render

KINDS = ["PNG", "JPEG", "GIF", "WEBP"]


def picture(kind, size=(30, 20), **options):
    output = BytesIO()
    pixels = random.Random(0).randbytes(size[0] * size[1] * 3)
    PIL.Image.frombytes("RGB", size, pixels).save(output, kind, **options)
    return output.getvalue()


def address(data):
    return "data:image/png;base64," + base64.b64encode(data).decode()


@pytest.mark.parametrize("kind", KINDS)
def test_a_plain_image_is_kept_as_it_is(kind):
    data = picture(kind)
    image = clean_media(data)
    assert (image.data, image.media_type) == (data, f"image/{kind.lower()}")
    assert image.digest == hashlib.sha256(data).hexdigest()


@pytest.mark.parametrize("kind", KINDS)
def test_metadata_and_trailing_bytes_go_and_a_second_cleaning_changes_nothing(kind):
    exif = PIL.Image.Exif()
    exif[0x013B] = "private"
    for data in (picture(kind, exif=exif, comment="private"), picture(kind) + b"private"):
        image = clean_media(data)
        assert b"private" in data and b"private" not in image.data
        assert clean_media(image.data) == image


def test_a_photo_taken_sideways_is_turned_upright():
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    assert PIL.Image.open(BytesIO(clean_media(picture("JPEG", exif=exif)).data)).size == (20, 30)


@pytest.mark.parametrize("kind", ["GIF", "PNG", "WEBP"])
def test_an_animation_keeps_its_frames(kind):
    data = picture(kind, save_all=True, append_images=[PIL.Image.new("RGB", (30, 20))], duration=90)
    image = clean_media(data + b"extra")
    assert PIL.Image.open(BytesIO(image.data)).n_frames == 2
    assert clean_media(image.data) == image


@pytest.mark.parametrize(
    "data",
    [b"", b'<svg xmlns="http://www.w3.org/2000/svg"/>', picture("BMP"), picture("PNG")[:200]],
    ids=["empty", "svg", "bmp", "cut short"],
)
def test_anything_else_is_refused(data):
    with pytest.raises(InvalidError, match="cannot be read"):
        clean_media(data)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [5001, 10_000, 65_535])
def test_too_many_pixels_are_refused_from_the_header(side):
    gif = picture("GIF")
    with pytest.raises(InvalidError, match="million pixels"):
        clean_media(gif[:6] + side.to_bytes(2, "little") * 2 + gif[10:])


def test_too_many_bytes_are_refused():
    with pytest.raises(InvalidError, match="5 MB"):
        clean_media(picture("PNG") + bytes(5_000_000))


@pytest.mark.parametrize(
    ("text_format", "template"),
    [("markdown", 'See ![a [1]]({} "title").'), ("html", '<p><img alt="a > b" src="{}"></p>')],
)
def test_images_come_out_and_go_back_in(text_format, template):
    large, small = picture("PNG", (300, 200)), picture("PNG")
    first, second = (template.format(address(data)) for data in (large, small))
    options = [{"text": second, "correct": True}, {"text": address(small)}]
    fields = {"stem": first, "options": options, "explanation": first, "text_format": text_format}
    item = parse_item({"code": "q", "kind": "choice", **fields})

    stored, images = extract_media(item)

    assert [image.data for image in images] == [large, small]
    assert f'src="/images/{images[0].digest}"' in render(stored.stem, text_format)
    assert stored.options[1] == item.options[1]  # an address in the text is not an image
    assert media_digests(stored) == {image.digest for image in images}
    assert inline_media(parse_item(stored.model_dump()), {i.digest: i for i in images}) == item


def test_a_damaged_file_is_cleaned_or_refused():
    rng, blank = random.Random(5), PIL.Image.new("RGB", (6, 4))
    animations = [picture(k, (6, 4), save_all=True, append_images=[blank]) for k in ("GIF", "WEBP")]
    samples = [data + b"extra" for data in animations + [picture(kind, (6, 4)) for kind in KINDS]]
    for _ in range(1000):
        data = bytearray(rng.choice(samples))
        data[rng.randrange(len(data))] = rng.randrange(256)
        try:
            image = clean_media(bytes(data))
        except InvalidError:
            continue
        assert clean_media(image.data) == image
