# For Rocky Linux and RHEL 8 and 9, with EPEL. Build it where the Slurm that will load the plugins is installed.
%{!?slurm_package: %global slurm_package slurm}
%{!?slurm_version: %global slurm_version %(rpm --query --queryformat '%%{VERSION}' %{slurm_package} | grep -x '[0-9.]*' || echo 0)}
%{!?slurm_plugin_dir: %global slurm_plugin_dir %{_libdir}/slurm}
# With its release, if that very package is known.
%{!?slurm_package_version: %global slurm_package_version %(rpm --query --queryformat '%%{EVR}' %{slurm_package}-%{slurm_version} | grep -x '[0-9][^ ]*' || echo %{slurm_version})}
%{!?engine_dir: %global engine_dir %{_libdir}/tollgate}
%global slurm_major %(echo %{slurm_version} | cut -d. -f1,2)
# A build for a newer Slurm is a newer package.
%global plugins_release 1.slurm%(echo %{slurm_package_version} | tr :- ._)%{?dist}
# Two packages have the engine, and their links would conflict.
%global _build_id_links none

# `tollgate-build-plugins --package` uses this, and defines `staged` as the folder with the files.
%bcond_with plugins_only
%if %{with plugins_only}
%global debug_package %{nil}
%else
%global staged staged
%endif

Name:           tollgate
Version:        %(cat %{_sourcedir}/VERSION 2>/dev/null || cat VERSION)
Release:        1%{?dist}
Summary:        Admission rules and prices for Slurm
License:        GPL-2.0-or-later
%if %{without plugins_only}
Source0:        tollgate-%{version}.tar.gz
Source1:        slurm-%{slurm_version}.tar.bz2
# Every later source is a library's release tarball, and is linked in. No EPEL has cctz, and their yaml-cpp is too old.
Source2:        cctz-2.4.tar.gz
Source3:        yaml-cpp-0.8.0.tar.gz
# Release 8 needs `--with bundled`, since its fmt, json and CLI11 are too old.
%bcond_with bundled
%if %{with bundled}
Source4:        fmt-10.1.1.tar.gz
Source5:        json-3.11.3.tar.gz
Source6:        CLI11-2.4.1.tar.gz
%else
BuildRequires:  fmt-devel >= 8.1
BuildRequires:  json-devel >= 3.11
BuildRequires:  cli11-devel >= 2.1
%endif
BuildRequires:  gcc-toolset-12-gcc-c++
BuildRequires:  cmake >= 3.20
BuildRequires:  make
BuildRequires:  systemd-rpm-macros
BuildRequires:  libcurl-devel >= 7.61
BuildRequires:  libpq-devel >= 10
BuildRequires:  re2-devel
BuildRequires:  sqlite-devel >= 3.26
%endif
Requires:       tzdata

%description
One policy file says what a Slurm cluster allows and what it costs. This package
has the command that checks, tries and installs that file, and that keeps the
ledger and reports on it. It also has the collector's service, the engine that
the plugins load, and the command that builds the plugins. It needs no Slurm.

%package controller
Summary:        tollgate's plugins for slurmctld
Release:        %{plugins_release}
Requires:       %{name}%{?_isa} = %{version}
Requires:       %{slurm_package} = %{slurm_version}
Requires:       %{slurm_package} = %{slurm_package_version}

%description controller
slurmctld's job_submit and jobcomp plugins, and the gate. They work only with
Slurm %{slurm_version}.

%package node
Summary:        tollgate's plugin for login and compute nodes
Release:        %{plugins_release}
Requires:       %{slurm_package} >= %{slurm_major}
Requires:       %{slurm_package} < %{slurm_major}.999
Requires:       tzdata

%description node
The SPANK plugin, which gives users quotes, a choice of GPU by its memory, and
receipts. It has its own copy of the engine, and works with any Slurm %{slurm_major}.

%if %{with plugins_only}
%prep
%setup -q -c -T
cp %{_sourcedir}/LICENSE .

%else
%prep
%setup -q -a 1

%build
export PATH=/opt/rh/gcc-toolset-12/root/usr/bin:$PATH
# The annobin plugin in the default flags is built for the system's compiler.
%undefine _annotated_build
%set_build_flags
for tarball in %{SOURCE2} %{SOURCE3} %{?with_bundled:%{SOURCE4} %{SOURCE5} %{SOURCE6}}; do
  library=$(mktemp -d -p "$PWD")
  tar -xf "$tarball" -C "$library" --strip-components=1
  cmake -S "$library" -B "$library/build" -DCMAKE_INSTALL_PREFIX="$PWD/bundled" -DCMAKE_POSITION_INDEPENDENT_CODE=ON \
    -DCMAKE_INSTALL_LIBDIR=lib -DBUILD_TESTING=OFF -DBUILD_TOOLS=OFF -DBUILD_EXAMPLES=OFF -DYAML_CPP_BUILD_TOOLS=OFF \
    -DFMT_TEST=OFF -DFMT_DOC=OFF -DJSON_BuildTests=OFF -DCLI11_BUILD_TESTS=OFF -DCLI11_BUILD_EXAMPLES=OFF -DCLI11_BUILD_DOCS=OFF
  cmake --build "$library/build" %{?_smp_mflags} --target install
done
export CMAKE_PREFIX_PATH=$PWD/bundled
cmake -B build -DCMAKE_BUILD_TYPE=None -DBUILD_TESTING=OFF -DCMAKE_INSTALL_PREFIX=%{_prefix} \
  -DCMAKE_INSTALL_LIBDIR=%{_libdir} -DCMAKE_INSTALL_SYSCONFDIR=%{_sysconfdir} -DTOLLGATE_SYSTEMD_DIR=%{_unitdir}
cmake --build build %{?_smp_mflags}
packaging/training/build-engine.sh build/trained
%endif

%install
%if %{without plugins_only}
export DESTDIR=%{buildroot} PATH=/opt/rh/gcc-toolset-12/root/usr/bin:$PATH
cmake --install build
cp build/trained/tollgate-engine.so %{buildroot}%{engine_dir}/
%set_build_flags
%{buildroot}%{_bindir}/tollgate-build-plugins --format rpm --stage %{staged} --plugin-dir %{slurm_plugin_dir} slurm-%{slurm_version}
%endif
cp -a %{staged}/tollgate-controller/. %{staged}/tollgate-node/. %{buildroot}

%if %{without plugins_only}
%post
%systemd_post tollgate-collect.service tollgate-reconcile.timer

%preun
%systemd_preun tollgate-collect.service tollgate-reconcile.timer

%postun
%systemd_postun_with_restart tollgate-collect.service

%files
%license LICENSE
%doc %{_datadir}/doc/tollgate/
%{_bindir}/tollgate
%{_bindir}/tollgate-build-plugins
%{engine_dir}/
%{_unitdir}/tollgate-*
%{_mandir}/man1/tollgate.1*
%{_mandir}/man5/tollgate.yaml.5*
%{_datadir}/bash-completion/completions/tollgate
%{_datadir}/zsh/site-functions/_tollgate
%{_datadir}/tollgate/
%endif

%files controller
%{slurm_plugin_dir}/burst_buffer_tollgate.so
%{slurm_plugin_dir}/job_submit_tollgate.so
%{slurm_plugin_dir}/job_submit_tollgate_before.so
%{slurm_plugin_dir}/jobcomp_tollgate.so

%files node
%license LICENSE
%{slurm_plugin_dir}/spank_tollgate.so
%{engine_dir}-node/
