"""The libraries for LTI and sign-in, which a plain install does not have."""

from importlib.util import find_spec

from mlgrade.errors import MlgradeError


def is_installed() -> bool:
    return all(map(find_spec, ("authlib", "joserfc", "pylti1p3")))


def require() -> None:
    if not is_installed():
        raise MlgradeError(
            "`sign_in` needs some more libraries. Install mlgrade with its sign-in extra, as in "
            "`pip install '.[sign-in]'`, and start the site again."
        )
