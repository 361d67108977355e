accel-doctor:
  stage: test
  # The variable holds the address of a tarball from scripts/build-tarball.
  before_script:
    - doctor=$(mktemp -d)
    - curl -fsSL "$ACCEL_DOCTOR_TARBALL" | tar -xz -C "$doctor" --strip-components 1
    - export PATH="$doctor/bin:$PATH"
  script:
    - accel-doctor check . --output doctor.xml --output doctor.json
  artifacts:
    when: always
    paths: [doctor.json]
    reports:
      junit: doctor.xml
