//! Owners and access control lists.

use super::{
    check,
    files::{open, reopen},
};
use std::{
    ffi::c_void,
    fs::{self, File, OpenOptions},
    io,
    os::windows::{
        fs::MetadataExt,
        io::{AsRawHandle, FromRawHandle, OwnedHandle},
    },
    path::Path,
    ptr::{null, null_mut},
};
use windows_sys::Win32::{
    Foundation::LocalFree,
    Security::{
        ACCESS_ALLOWED_ACE, ACL,
        Authorization::{
            EXPLICIT_ACCESS_W, GetSecurityInfo, SE_FILE_OBJECT, SET_ACCESS, SetEntriesInAclW,
            SetSecurityInfo, TRUSTEE_IS_SID, TRUSTEE_W,
        },
        DACL_SECURITY_INFORMATION, EqualSid, GetAce, GetTokenInformation, IsWellKnownSid,
        OWNER_SECURITY_INFORMATION, PROTECTED_DACL_SECURITY_INFORMATION, PSID,
        SUB_CONTAINERS_AND_OBJECTS_INHERIT, SetKernelObjectSecurity, TOKEN_QUERY, TOKEN_USER,
        TokenUser, WinBuiltinAdministratorsSid,
    },
    Storage::FileSystem::{
        FILE_ADD_FILE, FILE_ALL_ACCESS, FILE_ATTRIBUTE_ARCHIVE, FILE_ATTRIBUTE_ENCRYPTED,
        FILE_ATTRIBUTE_HIDDEN, FILE_ATTRIBUTE_NOT_CONTENT_INDEXED, FILE_BASIC_INFO,
        FILE_SHARE_DELETE, FILE_SHARE_READ, FILE_SHARE_WRITE, FileBasicInfo, READ_CONTROL,
        SetFileInformationByHandle, WRITE_DAC,
    },
    System::Threading::{GetCurrentProcess, OpenProcessToken},
};

/// Memory that the system allocated.
struct Local(*mut c_void);

impl Drop for Local {
    fn drop(&mut self) {
        // SAFETY: it is null or the system's, and nothing uses it after this.
        unsafe { LocalFree(self.0) };
    }
}

/// For the calls that give an error's code.
fn check_code(code: u32) -> io::Result<()> {
    match code {
        0 => Ok(()),
        code => Err(io::Error::from_raw_os_error(code as i32)),
    }
}

/// The other two point into the descriptor, or are null.
struct Security {
    descriptor: Local,
    owner: PSID,
    list: *mut ACL,
}

impl Security {
    fn of(file: &File) -> io::Result<Self> {
        let (mut descriptor, mut owner, mut list) = (null_mut(), null_mut(), null_mut());
        let parts = OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION;
        // SAFETY: the handle is open, and the parts that are not asked for may be null.
        check_code(unsafe {
            GetSecurityInfo(
                file.as_raw_handle(),
                SE_FILE_OBJECT,
                parts,
                &mut owner,
                null_mut(),
                &mut list,
                null_mut(),
                &mut descriptor,
            )
        })?;
        Ok(Self {
            descriptor: Local(descriptor),
            owner,
            list,
        })
    }

    /// What an elevated process makes belongs to the administrators.
    fn belongs_to(&self, user: &User) -> bool {
        // SAFETY: both identifiers live as long as what they were read into.
        !self.owner.is_null()
            && unsafe {
                EqualSid(self.owner, user.sid()) != 0
                    || IsWellKnownSid(self.owner, WinBuiltinAdministratorsSid) != 0
            }
    }

    fn allows_only(&self, user: &User) -> bool {
        const ACCESS_ALLOWED: u8 = 0;
        let mut entry = null_mut();
        // SAFETY: the list lives as long as `self`, and an entry is read as its header says.
        unsafe {
            self.list.as_ref().is_some_and(|list| list.AceCount == 1)
                && GetAce(self.list, 0, &mut entry) != 0
                && (*entry.cast::<ACCESS_ALLOWED_ACE>()).Header.AceType == ACCESS_ALLOWED
                && EqualSid(
                    (&raw mut (*entry.cast::<ACCESS_ALLOWED_ACE>()).SidStart).cast(),
                    user.sid(),
                ) != 0
        }
    }
}

/// A `TOKEN_USER`, and after it the identifier that it points to, which has at most 68 bytes.
struct User(Box<[u64; 16]>);

impl User {
    fn current() -> io::Result<Self> {
        let (mut token, mut user, mut size) = (null_mut(), Box::new([0; 16]), 0);
        // SAFETY: the token is opened here and closed once, and the size is the buffer's.
        unsafe {
            check(OpenProcessToken(
                GetCurrentProcess(),
                TOKEN_QUERY,
                &mut token,
            ))?;
            let token = OwnedHandle::from_raw_handle(token);
            check(GetTokenInformation(
                token.as_raw_handle(),
                TokenUser,
                user.as_mut_ptr().cast(),
                size_of_val(&*user) as u32,
                &mut size,
            ))?;
        }
        Ok(Self(user))
    }

    fn sid(&self) -> PSID {
        // SAFETY: the system filled the buffer, which is aligned for it.
        unsafe { (*self.0.as_ptr().cast::<TOKEN_USER>()).User.Sid }
    }
}

/// What lies in the folder takes on its list. A file system with no owners, such as FAT, gives false.
pub fn make_private_folder(path: &Path) -> io::Result<bool> {
    fs::create_dir_all(path)?;
    let (user, security) = (User::current()?, Security::of(&open(path, READ_CONTROL)?)?);
    if !security.belongs_to(&user) || security.allows_only(&user) {
        return Ok(security.belongs_to(&user));
    }
    let entry = EXPLICIT_ACCESS_W {
        grfAccessPermissions: FILE_ALL_ACCESS,
        grfAccessMode: SET_ACCESS,
        grfInheritance: SUB_CONTAINERS_AND_OBJECTS_INHERIT,
        Trustee: TRUSTEE_W {
            TrusteeForm: TRUSTEE_IS_SID,
            ptstrName: user.sid().cast(),
            ..Default::default()
        },
    };
    let (folder, mut list) = (open(path, READ_CONTROL | WRITE_DAC)?, null_mut());
    let parts = DACL_SECURITY_INFORMATION | PROTECTED_DACL_SECURITY_INFORMATION;
    // SAFETY: the entry points into `user`, which outlives these calls, and the list is freed after its use.
    unsafe {
        check_code(SetEntriesInAclW(1, &entry, null(), &mut list))?;
        let _freed = Local(list.cast());
        check_code(SetSecurityInfo(
            folder.as_raw_handle(),
            SE_FILE_OBJECT,
            parts,
            null_mut(),
            null_mut(),
            list,
            null(),
        ))?;
    }
    Ok(true)
}

/// A new file takes on its folder's list.
pub fn private_file() -> OpenOptions {
    File::options()
}

/// Lists are not examined for this.
pub fn anyone_can_write(_: &Path) -> bool {
    false
}

pub fn anyone_can_read(_: &Path) -> bool {
    false
}

pub fn check_writable(folder: &Path) -> io::Result<()> {
    open(folder, FILE_ADD_FILE).map(drop)
}

pub fn mode(_: &cap_std::fs::Metadata) -> Option<u32> {
    None
}

/// What takes the place of an encrypted file is encrypted too, which it can only be from the start.
pub fn create_new(
    dir: &cap_std::fs::Dir,
    name: &str,
    _mode: Option<u32>,
    old: Option<&File>,
) -> io::Result<File> {
    let mut options = cap_std::fs::OpenOptions::new();
    if let Some(old) = old {
        let encrypted = old.metadata()?.file_attributes() & FILE_ATTRIBUTE_ENCRYPTED;
        cap_std::fs::OpenOptionsExt::attributes(&mut options, encrypted);
    }
    options.write(true).create_new(true);
    Ok(dir.open_with(name, &options)?.into_std())
}

/// Passes on the list, the creation time and the attributes. Not every file system keeps these.
pub fn inherit(file: &File, old: &File) {
    let sharing = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
    if let (Ok(security), Ok(new)) = (Security::of(old), reopen(file, WRITE_DAC, sharing)) {
        // SAFETY: the handle is open, and the descriptor is the system's own.
        unsafe {
            SetKernelObjectSecurity(
                new.as_raw_handle(),
                DACL_SECURITY_INFORMATION,
                security.descriptor.0,
            )
        };
    }
    let Ok(metadata) = old.metadata() else { return };
    let kept =
        metadata.file_attributes() & (FILE_ATTRIBUTE_HIDDEN | FILE_ATTRIBUTE_NOT_CONTENT_INDEXED);
    // A time of zero stays as it is.
    let basic = FILE_BASIC_INFO {
        CreationTime: metadata.creation_time() as i64,
        FileAttributes: kept | FILE_ATTRIBUTE_ARCHIVE,
        ..Default::default()
    };
    // SAFETY: the handle is open, and the size is that of the structure that the class names.
    unsafe {
        SetFileInformationByHandle(
            file.as_raw_handle(),
            FileBasicInfo,
            (&raw const basic).cast(),
            size_of_val(&basic) as u32,
        )
    };
}
