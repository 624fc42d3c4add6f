"""Real libraries get from a store, with the server stopped, what they got from the server."""

import asyncio
import tempfile
import urllib.error
import urllib.request
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import requests

from mlgrade.downloads import fetching
from mlgrade.downloads.authors import answered_from
from mlgrade.downloads.store import Store
from mlgrade.errors import AuthoringError
from served import COOKIE, SIGNATURE, TOKEN, WEIGHTS, serving
from support import contents


def with_urllib(address):
    with urllib.request.urlopen(f"{address}/moved.csv") as reply:
        seen = [reply.status, reply.url, reply.length, reply.read()]
    with pytest.raises(urllib.error.HTTPError, match="404") as absent:
        urllib.request.urlopen(f"{address}/absent")
    absent.value.close()
    return seen, Path(urllib.request.urlretrieve(f"{address}/a%20b.txt")[0]).read_bytes()


def with_a_client(client, address, **options):
    paths = ("moved.csv", "a b.txt", "zipped.txt", "absent", f"private.txt?token={TOKEN}")
    replies = [client.get(f"{address}/{path}", **options) for path in paths]
    replies += [client.get(f"{address}/guarded.txt", headers={"Authorization": f"Bearer {TOKEN}"})]
    replies += [client.post(f"{address}/echo", data={"n": n}) for n in (1, 2)]
    return [(reply.status_code, reply.content, len(reply.history)) for reply in replies]


def with_requests(address):
    return with_a_client(requests, address)


def with_httpx(address):
    httpx = pytest.importorskip("httpx2")

    async def later():
        async with httpx.AsyncClient() as client:
            return (await client.get(f"{address}/one.txt")).text

    return with_a_client(httpx, address, follow_redirects=True), asyncio.run(later())


def with_pandas_and_numpy(address):
    return pd.read_csv(f"{address}/moved.csv").to_dict(), np.loadtxt(f"{address}/two.txt").tolist()


def with_scikit_learn(address):
    from sklearn.datasets import fetch_file

    return fetch_file(f"{address}/moved.csv", tempfile.mkdtemp()).read_bytes()


def with_seaborn(address):
    seaborn = pytest.importorskip("seaborn")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(seaborn.utils, "DATASET_SOURCE", address)
        patch.setattr(seaborn.utils, "DATASET_NAMES_URL", f"{address}/names.txt")
        return seaborn.load_dataset("trees", data_home=tempfile.mkdtemp()).to_dict()


def with_the_hub(address):
    hub = pytest.importorskip("huggingface_hub")
    options = {"endpoint": address, "cache_dir": tempfile.mkdtemp(), "token": TOKEN}
    return Path(hub.hf_hub_download("org/net", "weights.bin", **options)).read_bytes()


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "work"))
    monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")


@pytest.mark.parametrize(
    "download",
    [
        with_urllib,
        with_requests,
        with_httpx,
        with_pandas_and_numpy,
        with_scikit_learn,
        with_seaborn,
        with_the_hub,
    ],
)
def test_a_kept_download_is_the_servers_without_its_credentials(download, tmp_path, monkeypatch):
    def afresh():
        monkeypatch.chdir(tempfile.mkdtemp())  # NumPy keeps a copy where it runs
        return download(server.address)

    with serving() as server:
        direct = afresh()
        with answered_from(Store(tmp_path / "hw.py"), may_fetch=True):
            assert afresh() == direct
    with answered_from(Store(tmp_path / "hw.py"), may_fetch=False):
        assert afresh() == direct
    kept = b"".join(contents(tmp_path / "hw.downloads").values()).decode("latin-1")
    assert not [secret for secret in (COOKIE, SIGNATURE, TOKEN) if secret in kept]


def test_part_of_a_file_is_served_from_the_whole(tmp_path):
    with serving() as server, answered_from(Store(tmp_path / "hw.py"), may_fetch=True):
        url = f"{server.address}/org/net/resolve/main/weights.bin"
        parts = [requests.get(url, headers={"Range": f"bytes={r}"}) for r in ("3-5", "-2", "5100-")]
    assert [part.content for part in parts] == [WEIGHTS[3:6], WEIGHTS[-2:], WEIGHTS[5100:]]
    assert len(server.asked) == 2


def test_a_signed_address_is_asked_for_again_by_a_later_command(tmp_path):
    with serving() as server, answered_from(Store(tmp_path / "hw.py"), may_fetch=True):
        url = f"{server.address}/org/net/resolve/main/weights.bin"
        requests.get(url, allow_redirects=False)
        fetching._real_addresses.clear()
        assert requests.get(url).content == WEIGHTS


def test_what_went_wrong_is_not_kept(tmp_path):
    store = Store(tmp_path / "hw.py")
    with serving() as server, pytest.raises(requests.HTTPError), answered_from(store, True):
        assert requests.get(f"{server.address}/guarded.txt").status_code == 401
        with pytest.raises(requests.ConnectionError, match=r"cut\.txt could not .* 10 bytes short"):
            requests.get(f"{server.address}/cut.txt")
        requests.get(f"{server.address}/absent").raise_for_status()
    assert Store(tmp_path / "hw.py").kept == {}


def test_a_body_that_is_not_whole_is_named(tmp_path):
    with serving() as server, answered_from(store := Store(tmp_path / "hw.py"), may_fetch=True):
        requests.get(f"{server.address}/one.txt")
    store.files[1].write_bytes(b"1")
    with pytest.raises(AuthoringError, match=r"one\.txt has 1 bytes, not 4"):
        Store(tmp_path / "hw.py")
