"""Spack recipe for Ferry. It builds a local source tree, as docs/install.md shows."""

from typing import List

from spack_repo.builtin.build_systems.cmake import CMakePackage

from spack.package import EnvironmentModifications, depends_on, license, variant, version


class Ferry(CMakePackage):
    """Fast, checked MPI communication for C and C++ solvers."""

    # Spack wants an address, though `spack dev-build` downloads nothing.
    url = "file:///ferry-0.1.0.tar.gz"
    manual_download = True

    license("MIT OR Apache-2.0")

    version("0.1.0")

    variant("mpi", default=True, description="Build with MPI, not for one process")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("cmake@3.22:", type="build")
    depends_on("rust@1.88:", type="build")
    depends_on("llvm+clang", type="build", when="+mpi")
    depends_on("mpi@3:", when="+mpi")

    def setup_build_environment(self, env: EnvironmentModifications) -> None:
        if self.spec.satisfies("+mpi"):
            env.set("LIBCLANG_PATH", self.spec["llvm"].prefix.lib)

    def cmake_args(self) -> List[str]:
        args = [self.define("BUILD_TESTING", False), self.define_from_variant("FERRY_MPI", "mpi")]
        if self.spec.satisfies("+mpi"):
            args.append(self.define("MPI_C_COMPILER", self.spec["mpi"].mpicc))
        return args
