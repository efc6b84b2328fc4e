"""JupyterLab's checkpoints for `evalkit lab`, which leave no second copy of a file of keys."""

from datetime import UTC, datetime
from pathlib import PurePosixPath

from jupyter_server.services.contents.filecheckpoints import AsyncFileCheckpoints


class CheckpointsWithoutKeys(AsyncFileCheckpoints):
    async def create_checkpoint(self, contents_mgr: object, path: str) -> object:
        if _holds_keys(path):
            return {"id": "checkpoint", "last_modified": datetime.now(UTC)}
        return await super().create_checkpoint(contents_mgr, path)  # type: ignore[no-untyped-call]

    async def rename_all_checkpoints(self, old_path: str, new_path: str) -> None:
        """The file is usually made as untitled.txt, and may have had the key typed into it by then."""
        if _holds_keys(new_path):
            await self.delete_all_checkpoints(old_path)  # type: ignore[no-untyped-call]
        else:
            await super().rename_all_checkpoints(old_path, new_path)  # type: ignore[no-untyped-call]


def _holds_keys(path: str) -> bool:
    return PurePosixPath(path).name.startswith(".env")
