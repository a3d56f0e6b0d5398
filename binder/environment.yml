channels:
  - conda-forge
dependencies:
  - jupyterlab>=4
  - nodejs>=20.19
  - pip
