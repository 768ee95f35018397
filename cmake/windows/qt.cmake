# The settings of Qt for ./build-windows --viewer: Core, Gui, Widgets and the platform's plugin, as DLLs.
function(qt_setting name value)
  set(${name} ${value} CACHE STRING "")
endfunction()

qt_setting(CMAKE_BUILD_TYPE Release)
qt_setting(QT_USE_DEFAULT_CMAKE_OPTIMIZATION_FLAGS ON)
qt_setting(CMAKE_C_FLAGS_RELEASE "-O1 -DNDEBUG")
qt_setting(CMAKE_CXX_FLAGS_RELEASE "-O1 -DNDEBUG")
qt_setting(BUILD_SHARED_LIBS ON)
qt_setting(INPUT_opengl no)

foreach(feature
    concurrent dbus network printsupport sql testlib xml
    androiddeployqt pkg_config system_zlib zstd
    hijricalendar islamiccivilcalendar jalalicalendar mimetype_database sharedmemory systemsemaphore
    direct2d1_1 freetype gif ico jpeg movie pdf sessionmanager systemtrayicon textmarkdownreader textmarkdownwriter
    textodfwriter tuiotouch undocommand vulkan
    calendarwidget colordialog columnview commandlinkbutton datawidgetmapper datetimeedit dial errormessage
    fontcombobox fontdialog graphicsview lcdnumber mdiarea splashscreen style_windowsvista toolbox wizard
    concatenatetablesproxymodel identityproxymodel transposeproxymodel gestures graphicseffect imageformat_ppm
    imageformat_xbm keysequenceedit progressdialog scroller syntaxhighlighter
    tabletevent)  # It needs wintab.h, which Debian's source lacks.
  set(FEATURE_${feature} OFF CACHE BOOL "")
endforeach()
