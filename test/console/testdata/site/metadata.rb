name 'site'
version '1.0.0'
description 'Behaves as the files in the root folder of its host tell it to'
depends 'probe'
