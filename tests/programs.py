"""Ordinary programs, each a notebook's cell that leaves what it found in `got`."""

SETUP = """
import io, json, os, pathlib, shutil, subprocess, sys, tempfile, time, warnings
import numpy as np, pandas as pd
warnings.simplefilter("ignore")
rng = np.random.RandomState(0)
X = rng.rand(60, 30); y = (X[:, 0] + X[:, 1] > 1).astype(int)
table = pd.DataFrame({"a": [1, 2, 3], "b": ["x", "y", "z"]})
results = {}
def square(x): return x * x
def short(value):
    value = value.toarray() if hasattr(value, "toarray") else np.asarray(value)
    return f"{value.shape} {np.abs(value.astype(float)).sum():.3g}" if value.dtype.kind in "biuf" else str(value.shape)
"""

ON_EVERY_MACHINE = {
    "KMeans": "from sklearn.cluster import KMeans\ngot = short(KMeans(3, random_state=0).fit(X).cluster_centers_)",
    "GaussianMixture": "from sklearn.mixture import GaussianMixture\ngot = short(GaussianMixture(2, random_state=0).fit(X).means_)",
    "neighbours": "from sklearn.neighbors import KNeighborsClassifier\ngot = KNeighborsClassifier().fit(X, y).score(X, y)",
    "its own /proc": "import psutil\ngot = ['python' in open('/proc/self/maps').read(), psutil.Process().memory_info().rss > 0, psutil.virtual_memory().total > 0]",
    "SQLite": "import sqlite3\nwith sqlite3.connect('own.db') as db:\n    db.execute('pragma journal_mode=wal'); table.to_sql('t', db, if_exists='replace')\n    got = db.execute('select sum(a) from t').fetchall()",
    "HDF5": "import h5py\nwith h5py.File('own.h5', 'w') as file: file['x'] = X\ngot = short(h5py.File('own.h5')['x'][:])",
    "file locks": "import fcntl\nwith open('lock', 'w') as file:\n    got = [fcntl.flock(file, fcntl.LOCK_EX), fcntl.lockf(file, fcntl.LOCK_EX)]",
    "a mapped file": "mapped = np.memmap('map', float, 'w+', shape=5); mapped[:] = 2; mapped.flush()\ngot = short(np.fromfile('map'))",
    "temporary files": "with tempfile.TemporaryDirectory() as folder:\n    pathlib.Path(folder, 'a').write_text('1'); os.symlink('a', f'{folder}/b')\n    got = sorted(os.listdir(folder))",
    "threads": "from concurrent.futures import ThreadPoolExecutor\ngot = list(ThreadPoolExecutor(8).map(square, range(20)))",
    "asyncio": "import asyncio\nasync def later():\n    await asyncio.sleep(0.01); return await asyncio.to_thread(square, 3)\ngot = await later()",
    "a signal to itself": "import signal\ngot = []\nsignal.signal(signal.SIGUSR1, lambda *_: got.append(1))\nos.kill(os.getpid(), signal.SIGUSR1); time.sleep(0.01)",
    "joblib, in one process": "import joblib\njoblib.dump(X, 'x.joblib')\ngot = short(joblib.load('x.joblib', mmap_mode='r'))",
    "SciPy": "from scipy import fft, integrate, io as files, linalg, ndimage, optimize, sparse, spatial, stats\nfiles.savemat('x.mat', {'x': X}); sparse.save_npz('s.npz', sparse.csr_matrix(X))\ngot = list(map(short, [files.loadmat('x.mat')['x'], sparse.load_npz('s.npz'), linalg.svdvals(X), abs(fft.fft2(X, workers=2)), spatial.KDTree(X).query(X, 2, workers=2)[0], stats.ttest_ind(X[0], X[1]), optimize.minimize(optimize.rosen, [0, 0]).x, optimize.linprog([1, 2], bounds=(1, 3)).x, integrate.quad(square, 0, 1)[0], ndimage.gaussian_filter(X, 1)]))",
    **{
        f"pandas, {file}": f"table.to_{kind}({file!r})\ngot = pd.read_{kind}({file!r})[['a', 'b']].values.tolist()"
        for kind, files in {
            "csv": "t.csv t.csv.gz t.csv.zip t.csv.bz2 t.csv.xz",
            "json": "t.json",
            "pickle": "t.pkl",
            "parquet": "t.parquet",
            "feather": "t.feather",
            "orc": "t.orc",
            "excel": "t.xlsx",
            "stata": "t.dta",
        }.items()
        for file in files.split()
    },
    "seaborn": "import seaborn as sns\ngrid = sns.pairplot(pd.DataFrame(X[:, :2]), diag_kind='kde'); grid.savefig('pairs.png'); grid.savefig('pairs.pdf')\nimport matplotlib.pyplot as plt\ngot = plt.imread('pairs.png').ndim, len(grid.figure.axes)",
    "a time zone": "got = str(pd.Timestamp('2027-03-14 12:00', tz='America/New_York'))",
}

WITH_PROCESSES = {
    "shutil.copy": "pathlib.Path('one').write_text('1'); os.chmod('one', 0o750); os.utime('one', (5, 5))\nshutil.copy('one', 'two'); shutil.copy2('one', 'three'); os.makedirs('a/b'); shutil.copytree('a', 'c')\ngot = os.stat('two').st_mode, os.stat('three').st_mtime, os.listdir('c')",
    "Pool": "import multiprocessing as mp\nwith mp.Pool(2) as pool: got = pool.map(square, range(5))",
    "a spawned pool": "import multiprocessing as mp\nwith mp.get_context('spawn').Pool(1) as pool: got = pool.map(np.square, [2.0])",
    "ProcessPoolExecutor": "from concurrent.futures import ProcessPoolExecutor\nwith ProcessPoolExecutor() as pool: got = list(pool.map(square, range(5)))",
    "a Manager": "import multiprocessing as mp\nwith mp.Manager() as manager:\n    shared = manager.list(); child = mp.Process(target=shared.append, args=[4]); child.start(); child.join(); got = list(shared)",
    "shared memory": "from multiprocessing import shared_memory\nblock = shared_memory.SharedMemory(create=True, size=8); block.buf[0] = 7\nsame = shared_memory.SharedMemory(block.name); got = same.buf[0]; same.close(); block.close(); block.unlink()",
    "joblib": "from joblib import Parallel, delayed\nlarge = np.ones(10**6); rows = Parallel(8)(delayed(lambda a: (a.sum(), os.getpid(), np.random.rand(), time.sleep(0.05)))(large) for _ in range(16))\ngot = rows[0][0], os.getpid() in [row[1] for row in rows], len({row[2] for row in rows})",
    "GridSearchCV": "from sklearn.model_selection import GridSearchCV\nfrom sklearn.cluster import KMeans\ngot = GridSearchCV(KMeans(random_state=0), {'n_clusters': [2, 3]}, n_jobs=-1).fit(X).best_params_",
    "subprocess": "got = subprocess.run('sort -r | head -1', shell=True, input=b'a\\nb\\n', capture_output=True).stdout.decode(), os.system('true')",
    "a new interpreter": "got = subprocess.check_output([sys.executable, '-c', 'import numpy, sqlite3; print(numpy.__version__)'], text=True)",
    "a child that is killed": "child = subprocess.Popen(['sleep', '99'], start_new_session=True); os.killpg(child.pid, 9)\ngot = child.wait()",
    "x = !cat": "pathlib.Path('notes.txt').write_text('a\\nb\\n'); name = 'notes.txt'\ngot = !cat {name}",
    "! lines": "!mkdir -p out && echo 1 > out/k.txt && tar czf out.tgz out && rm -r out && tar xzf out.tgz\n!python -c \"open('out/p.txt', 'w').write('2')\"\ngot = [open(f'out/{name}.txt').read() for name in 'kp']",
    "%%bash": [
        "%%bash\nfor n in 1 2; do echo $n; done | awk '{print $1 * 2}' > made.txt",
        "got = open('made.txt').read()",
    ],
    "a script of its own": "pathlib.Path('go.sh').write_text('#!/bin/sh\\necho gone')\n!chmod +x go.sh\ngot = !./go.sh",
}

WITH_TORCH = {
    "DataLoader": "import torch\nfrom torch.utils.data import DataLoader, TensorDataset\ntorch.manual_seed(0); net = torch.nn.Linear(30, 2); step = torch.optim.Adam(net.parameters())\nloader = DataLoader(TensorDataset(torch.tensor(X).float(), torch.tensor(y)), 8, shuffle=True, num_workers=2)\nfor rows, labels in loader:\n    step.zero_grad(); torch.nn.functional.cross_entropy(net(rows), labels).backward(); step.step()\ngot = short(net.weight.detach())",
    "torch.save": "torch.save(net.state_dict(), 'net.pt')\ngot = short(torch.load('net.pt', mmap=True)['weight']), torch.ones(3).share_memory_().is_shared()",
}

ESTIMATOR = """
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.utils import all_estimators
import inspect
KINDS = dict(all_estimators())
def fitted(name):
    kind = KINDS[name]
    takes = inspect.signature(kind).parameters
    inner = Ridge() if "Regress" in name else LogisticRegression()
    needed = {"estimator": inner, "estimators": [("a", inner)], "param_grid": {"C": [1, 2]},
              "param_distributions": {"C": [1, 2]}, "dictionary": X[:3], "steps": [("a", inner)],
              "transformers": [("a", "passthrough", [0])], "transformer_list": [("a", "passthrough")]}
    given = {k: v for k, v in needed.items() if k in takes and takes[k].default is inspect.Parameter.empty}
    given |= {k: v for k, v in {"random_state": 0, "n_jobs": 2}.items() if k in takes}
    given |= {"n_components": 1} if "Projection" in name or name.startswith(("CCA", "PLS")) else {}
    given |= {"SelfTrainingClassifier": {"estimator": inner}, "SequentialFeatureSelector": {"n_features_to_select": 1},
              "FrozenEstimator": {"estimator": LogisticRegression().fit(X, y)}}.get(name, {})
    words = ["a cat sat", "the dog ran"] * 30
    for data in [(X, y), (X[:, :3], y), (X, np.c_[y, 1 - y]), (X, y + 1.0), (X[:, 0], y), (X @ X.T, y), (y,), (words,), ([{"a": 1}],), (X.reshape(2, 30, 30),)]:
        np.random.seed(0)
        try:
            model = kind(**given).fit(*data)
            use = next((one for one in ("predict", "transform", "score_samples") if hasattr(model, one)), None)
            return short(getattr(model, use)(data[0])) if use else "fitted"
        except (ValueError, TypeError, AttributeError, IndexError):
            pass
"""
